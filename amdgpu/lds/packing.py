"""Placing variables in one frame with little padding."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from operator import attrgetter, itemgetter

from sortedcontainers import SortedList

from amdgpu.lds.variables import WIDEST_ACCESS, Variable, widest_access

Addresses = dict[Variable, int]


def end_of(addresses: Mapping[Variable, int]) -> int:
    return max([0, *[address + variable.size for variable, address in addresses.items()]])


def overlap(addresses: Addresses) -> bool:
    """Whether two of the variables share a byte."""
    spans = sorted([(address, address + each.size) for each, address in addresses.items()])
    return any(start < end for (_, end), (start, _) in pairwise(spans))


class _FreeList:
    """The gaps that some placed variables leave, shortest first. They may overlap each other."""

    def __init__(self, placed: Iterable[tuple[Variable, int]]) -> None:
        self._gaps: list[tuple[int, int]] = []  # each as its length and its start
        self._end = 0
        for address, size in sorted([(address, variable.size) for variable, address in placed]):
            if address > self._end:
                self._gaps.append((address - self._end, self._end))
            self._end = max(self._end, address + size)

    def fit(self, variables: Iterable[Variable]) -> tuple[int, Addresses]:
        """Put each in turn in the shortest gap with room, or else last. Also gives the new end."""
        gaps, end, addresses = SortedList(self._gaps), self._end, {}
        longest = gaps[-1][0] if gaps else 0  # or more than that
        for variable in variables:
            _, size, align, _ = variable
            for length, start in gaps.irange((size, 0)) if size <= longest else ():
                if (padding := -start % align) + size <= length:
                    gaps.remove((length, start))
                    if rest := length - padding - size:
                        gaps.add((rest, start + padding + size))
                    break
            else:
                start, padding = end, -end % align
                end += padding + size
            if padding:
                gaps.add((padding, start))
                longest = max(longest, padding)
            addresses[variable] = start + padding
        return end, addresses


def pack(variables: Sequence[Variable], fixed: Addresses, good_enough: int = 0) -> Addresses:
    """Addresses for the variables around those that are fixed, and for those too.

    The best packing is NP-hard to find, so this tries a few orders and keeps the smallest frame.
    Ties in an order go to the earlier variable.
    """
    loose = [variable for variable in variables if variable not in fixed]
    least = max(good_enough, _least_end([*loose, *fixed]), end_of(fixed))
    free, tried = _FreeList(fixed.items()), []
    for order in _orders(loose):
        tried.append(free.fit(order))
        if tried[-1][0] <= least:
            break
    return fixed | min(tried, key=itemgetter(0))[1]


def _least_end(variables: list[Variable]) -> int:
    """No frame ends sooner: what is widely aligned leaves gaps that only the rest can fill."""
    gaps = [-each.size % WIDEST_ACCESS for each in variables if each.align >= WIDEST_ACCESS]
    fillers = sum(each.size for each in variables if each.align < WIDEST_ACCESS)
    padding = sum(gaps) - max(gaps, default=0)  # the last one needs none
    return sum(each.size for each in variables) + max(0, padding - fillers)


def _orders(variables: Sequence[Variable]) -> Iterator[Iterable[Variable]]:
    yield sorted(variables, key=lambda each: (-each.align, -each.size % each.align))
    largest_first = sorted(variables, key=attrgetter("size"), reverse=True)
    yield sorted(largest_first, key=attrgetter("align"), reverse=True)
    yield _least_padding_next(largest_first, attrgetter("align"))
    yield _least_padding_next(largest_first, lambda each: max(each.align, widest_access(each.size)))


def _least_padding_next(
    largest_first: list[Variable], alignment: Callable[[Variable], int]
) -> Iterator[Variable]:
    """Each time the largest of the variables whose alignment costs least at the frame's end."""
    waiting: dict[int, list[Variable]] = {}
    for variable in reversed(largest_first):
        waiting.setdefault(alignment(variable), []).append(variable)
    end, aligns = 0, sorted(waiting, reverse=True)
    while aligns:
        paddings = [-end % align for align in aligns]
        align = aligns[paddings.index(min(paddings))]
        yield (variable := waiting[align].pop())
        end += -end % align + variable.size
        if not waiting[align]:
            aligns.remove(align)
