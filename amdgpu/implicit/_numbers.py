"""String attributes that hold numbers, such as `"amdgpu-waves-per-eu"="2,4"`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from attributor.ir import Function

_NUMBER = re.compile(
    r"\s*(?:0x(?P<hex>[0-9a-fA-F]{1,8})|0(?P<octal>[0-7]{1,11})|0|[1-9]\d{0,9})\s*"
)


def stated_numbers(function: Function, name: str, *counts: int) -> tuple[int, ...] | None:
    """The numbers of an attribute, of which there must be one of `counts`; None if it is absent."""
    text = function.attributes.get(name)
    if text is None:
        return None
    found = [_NUMBER.fullmatch(part) for part in str(text).split(",")]
    numbers = tuple(
        int(each[0], 16 if each["hex"] else 8 if each["octal"] else 10) for each in found if each
    )
    if len(numbers) < len(found) or len(numbers) not in counts or max(numbers) >> 32:
        wanted = " or ".join(map(str, counts))
        noun = "number" if counts == (1,) else "numbers between commas"
        given = "nothing" if text is True else f'"{text}"'
        cause = f"{name} of {function.reference} takes {wanted} unsigned {noun}, not {given}"
        raise function.module.error(cause, at=function)
    return numbers


def spelled(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))
