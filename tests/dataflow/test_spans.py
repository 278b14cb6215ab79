"""Spans and sets of numbers, held against the sets that they stand for."""

import operator

from hypothesis import given
from hypothesis import strategies as st

from attributor.dataflow.llvm import Span
from attributor.dataflow.llvm.sparse import numbers

BYTES = range(-128, 128)


@st.composite
def spans(draw):
    start, length = draw(st.integers(0, 12)), draw(st.integers(1, 24))
    stride = draw(st.sampled_from([0, 4, 6, 8]))
    return Span(start, start + length, stride, draw(st.integers(1, 3)) if stride else 0)


def members(span):
    every = range(span.start, span.stop)
    return {n for n in every if not span.stride or (n - span.start) % span.stride < span.width}


@given(spans(), spans())
def test_spans_that_share_a_byte_overlap(a, b):
    if members(a) & members(b):
        assert a.overlaps(b)
    elif not (a.stride or b.stride):
        assert not a.overlaps(b)


@given(spans(), spans().filter(lambda span: not span.stride))
def test_taking_bytes_out_keeps_all_the_others(a, b):
    left = {n for part in a.without(b) for n in members(part)}
    assert members(a) - members(b) <= left <= members(a)
    assert a.stride or not left & members(b)


def listed(among):
    return {n for n in BYTES if any(low <= n <= high for low, high in among)}


PREDICATES = ["eq", "ne", *(sign + order for sign in "su" for order in ("lt", "le", "gt", "ge"))]
comparisons = st.tuples(st.sampled_from(PREDICATES), st.sampled_from(BYTES))


@given(comparisons)
def test_the_numbers_that_satisfy_a_comparison(comparison):
    predicate, bound = comparison
    read = (lambda n: n % 256) if predicate[0] == "u" else int
    holds = getattr(operator, predicate[-2:])
    expected = {n for n in BYTES if holds(read(n), read(bound))}
    assert listed(numbers.satisfying(predicate, bound)) == expected


@given(comparisons, comparisons)
def test_the_operations_on_sets(first, second):
    a, b = numbers.satisfying(*first), numbers.satisfying(*second)
    assert listed(numbers.both(a, b)) == listed(a) & listed(b)
    assert listed(numbers.either(a, b)) == listed(a) | listed(b)
    assert listed(numbers.others(a)) == set(BYTES) - listed(a)
