"""Offsets, spans and sets of bytes, beside plain sets of numbers."""

from hypothesis import given
from hypothesis import strategies as st

from attributor.attributes.aliasing.bytesets import Bytes
from attributor.attributes.aliasing.offsets import Span, either, offsets

LIMIT = 400
strides = st.sampled_from([0, 0, 1, 4, 8, 12, 24])
spans = st.builds(Span, st.integers(0, 40), strides, st.integers(1, 20))
some_offsets = st.builds(offsets, st.lists(st.integers(-8, 40), min_size=1, max_size=8), strides)


def plain(span):
    distances = {at: at - span.offset for at in range(LIMIT)}
    return {
        at
        for at, far in distances.items()
        if 0 <= (far % span.stride if span.stride else far) < span.size
    }


def members(found, limit=LIMIT):
    return {at for at in range(limit) if Span(at, 0, 1) in found}


@given(spans, spans)
def test_spans_overlap_just_if_they_share_a_byte(a, b):
    assert a.overlaps(b) == (b in Bytes.of([a])) == bool(plain(a) & plain(b))


@given(spans, spans)
def test_a_union_has_the_bytes_of_both(a, b):
    assert members(Bytes.of([a]) | Bytes.of([b])) == plain(a) | plain(b)


@given(spans, st.integers(0, 30), strides)
def test_moving_bytes_is_moving_their_span(span, offset, stride):
    assert members(Bytes.of([span]).moved(offset, stride)) == plain(span.moved(offset, stride))


@given(spans, st.integers(0, 30), st.integers(1, 60))
def test_a_window_is_counted_from_its_start(span, start, size):
    expected = {at - start for at in plain(span) if start <= at < start + size}
    assert members(Bytes.of([span]).window(Span(start, 0, size))) == expected


@given(some_offsets, some_offsets, some_offsets)
def test_the_order_of_merging_offsets_does_not_matter(a, b, c):
    assert either(either(a, b), c) == either(a, either(c, b))
    assert all(map(either(a, b).includes, a.starts))
