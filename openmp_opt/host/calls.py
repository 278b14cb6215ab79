"""Edits of runtime calls, which C++ code makes by `invoke` although they never unwind."""

from __future__ import annotations

from collections.abc import Iterable

from attributor import ir


def plain_call(call: ir.Call) -> ir.Call:
    return call.to_call() if isinstance(call, ir.Invoke) else call


def erase_call(call: ir.Call) -> None:
    plain_call(call).erase()


def replace_calls(calls: Iterable[ir.Call], value: ir.Value) -> None:
    for call in calls:
        call.replace_uses(value)
        erase_call(call)
