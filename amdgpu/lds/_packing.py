"""Placing variables in one frame with little padding."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

from amdgpu.lds._variables import Variable, widest_access

Addresses = dict[Variable, int]
_SIZE, _ALIGN = attrgetter("size"), attrgetter("align")
_WIDE = 16
_FEW_GAPS = 8


def round_up(address: int, align: int) -> int:
    return -(-address // align) * align


def end_of(addresses: Mapping[Variable, int]) -> int:
    return max([0, *[address + variable.size for variable, address in addresses.items()]])


class FreeSpace:
    """The gaps that some placed variables leave, lowest first. They may overlap each other."""

    def __init__(self, placed: Iterable[tuple[Variable, int]]) -> None:
        self._gaps: list[tuple[int, int]] = []
        start = 0
        for address, size in sorted([(address, variable.size) for variable, address in placed]):
            if address > start:
                self._gaps.append((start, address))
            start = max(start, address + size)
        self._end = start

    def fit(self, variables: Iterable[Variable]) -> tuple[list[int], int]:
        """The lowest address with room for each variable in turn, and where all of them end."""
        gaps, end, addresses = self._gaps.copy(), self._end, []
        searched: dict[tuple[int, int], int] = {}  # no gap below this address fits such a variable
        for _, size, align, _ in variables:
            is_crowded = len(gaps) > _FEW_GAPS
            first = bisect_left(gaps, (searched.get((size, align), 0),)) if is_crowded else 0
            for index in range(first, len(gaps)):
                start, stop = gaps[index]
                address = start + -start % align
                if address + size <= stop:
                    left = (start, address), (address + size, stop)
                    gaps[index : index + 1] = [gap for gap in left if gap[0] < gap[1]]
                    break
            else:
                address = end + -end % align
                if address > end:
                    gaps.append((end, address))
                end = address + size
            addresses.append(address)
            if is_crowded:
                searched[size, align] = address
        return addresses, end

    def has_room(self, address: int, size: int) -> bool:
        return address >= self._end or any(
            start <= address and address + size <= end for start, end in self._gaps
        )


def pack(variables: Sequence[Variable], fixed: Addresses, good_enough: int = 0) -> Addresses:
    """Addresses for the variables around those that are fixed, and for those too.

    The best packing is NP-hard to find, so this tries a few orders and keeps the smallest frame.
    Ties in an order go to the earlier variable.
    """
    loose = [variable for variable in variables if variable not in fixed] if fixed else variables
    space = FreeSpace(fixed.items())
    least = max(good_enough, _least_end([*loose, *fixed]), end_of(fixed) if fixed else 0)
    best: tuple[list[Variable], list[int], int] | None = None
    for order in _orders(loose):
        if best is None or order != best[0]:
            addresses, end = space.fit(order)
            if best is None or end < best[2]:
                best = order, addresses, end
            if end <= least:
                break
    assert best is not None
    return fixed | dict(zip(best[0], best[1], strict=True))


def _least_end(variables: list[Variable]) -> int:
    """No frame ends sooner: what is aligned to 16 leaves gaps that only the rest can fill."""
    total = padding = last_padding = fillers = 0
    for _, size, align, _ in variables:
        total += size
        if align >= _WIDE:
            padding += -size % _WIDE
            last_padding = max(last_padding, -size % _WIDE)
        else:
            fillers += size
    return total + max(0, padding - last_padding - fillers)


def _orders(variables: Sequence[Variable]) -> Iterator[list[Variable]]:
    yield sorted(variables, key=lambda each: (-each.align, -each.size % each.align))
    largest_first = sorted(variables, key=_SIZE, reverse=True)
    yield sorted(largest_first, key=_ALIGN, reverse=True)
    yield _least_padding_next(largest_first, [each.align for each in largest_first])
    yield _least_padding_next(
        largest_first, [max(each.align, widest_access(each.size)) for each in largest_first]
    )


def _least_padding_next(largest_first: list[Variable], aligns: list[int]) -> list[Variable]:
    waiting: dict[int, list[Variable]] = {align: [] for align in sorted(set(aligns), reverse=True)}
    for variable, align in zip(reversed(largest_first), reversed(aligns), strict=True):
        waiting[align].append(variable)
    order, end = [], 0
    while waiting:
        padding = chosen = -1
        for align in waiting:
            if padding < 0 or -end % align < padding:
                padding, chosen = -end % align, align
        queue = waiting[chosen]
        variable = queue.pop()
        order.append(variable)
        end += padding + variable.size
        if not queue:
            del waiting[chosen]
    return order
