"""Placing variables in one frame with little padding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from amdgpu.lds._variables import Variable, widest_access

Addresses = dict[Variable, int]


def round_up(address: int, align: int) -> int:
    return -(-address // align) * align


def end_of(addresses: Mapping[Variable, int]) -> int:
    return max((address + variable.size for variable, address in addresses.items()), default=0)


class FreeSpace:
    """The gaps that some placed variables leave, lowest first. They may overlap each other."""

    def __init__(self, placed: Iterable[tuple[Variable, int]]) -> None:
        self._gaps: list[tuple[int, int]] = []
        start = 0
        for address, size in sorted((address, variable.size) for variable, address in placed):
            if address > start:
                self._gaps.append((start, address))
            start = max(start, address + size)
        self._end = start

    def take(self, size: int, align: int) -> int:
        """Take the lowest address that has room."""
        for index, (start, end) in enumerate(self._gaps):
            address = round_up(start, align)
            if address + size <= end:
                left = (start, address), (address + size, end)
                self._gaps[index : index + 1] = [gap for gap in left if gap[0] < gap[1]]
                return address
        address = round_up(self._end, align)
        if address > self._end:
            self._gaps.append((self._end, address))
        self._end = address + size
        return address

    def has_room(self, address: int, size: int) -> bool:
        return address >= self._end or any(
            start <= address and address + size <= end for start, end in self._gaps
        )


def pack(variables: Sequence[Variable], fixed: Addresses, good_enough: int = 0) -> Addresses:
    """Addresses for the variables around those that are fixed, and for those too.

    The best packing is NP-hard to find, so this tries a few orders and keeps the smallest frame.
    Ties in an order go to the earlier variable.
    """
    loose = [variable for variable in variables if variable not in fixed]
    least = max(good_enough, end_of(fixed), sum(each.size for each in (*loose, *fixed)))
    best: Addresses = {}
    for order in _orders(loose):
        space = FreeSpace(fixed.items())
        tried = fixed | {variable: space.take(variable.size, variable.align) for variable in order}
        if not best or end_of(tried) < end_of(best):
            best = tried
        if end_of(best) <= least:
            break
    return best


def _orders(variables: list[Variable]) -> Iterator[list[Variable]]:
    yield sorted(variables, key=lambda each: (-each.align, -each.size % each.align))
    yield sorted(variables, key=lambda each: (-each.align, -each.size))
    yield _least_padding_next(variables, {each: each.align for each in variables})
    yield _least_padding_next(
        variables, {each: max(each.align, widest_access(each.size)) for each in variables}
    )


def _least_padding_next(
    variables: list[Variable], aligns: Mapping[Variable, int]
) -> list[Variable]:
    waiting: dict[int, list[Variable]] = {}
    for variable in sorted(variables, key=lambda each: -each.size)[::-1]:
        waiting.setdefault(aligns[variable], []).append(variable)
    order, end = [], 0
    while waiting:
        _, _, align = min((-end % align, -align, align) for align in waiting)
        order.append(waiting[align].pop())
        end = round_up(end, align) + order[-1].size
        if not waiting[align]:
            del waiting[align]
    return order
