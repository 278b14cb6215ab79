"""Oracles for the attributes of floating-point code. Each has its attribute's name."""

from __future__ import annotations

from itertools import product
from typing import Any

from attributor import ir
from attributor.interpreter import POISON, UNDEF, Run
from attributor.interpreter.operations.denormals import INPUTS, OUTPUTS, mode_in
from attributor.interpreter.operations.floats import CLASS_BITS, format_of
from attributor.interpreter.values import scalars

from .calls import Events
from .observations import calls_at, values_at


def nofpclass(run: Run, position: Any, ruled_out: int) -> Events:
    type = position.type
    while isinstance(type, ir.ArrayType | ir.VectorType):
        type = type.element
    # A run shows one of the two zeros that `nsz` allows.
    if ruled_out & CLASS_BITS["zero"] and {"nsz", "fast"} & getattr(position, "flags", set()):
        ruled_out |= CLASS_BITS["zero"]
    for seen in values_at(run, position):
        lanes = (lane for lane in scalars(seen.value) if lane is not POISON)
        if any(lane is UNDEF or format_of(type).class_of(lane) & ruled_out for lane in lanes):
            yield seen


def denormal_mode(
    run: Run, function: ir.Function, claimed: tuple[frozenset[str] | None, ...]
) -> Events:
    parts = list(zip(claimed, product((False, True), (OUTPUTS, INPUTS)), strict=True))
    for call in calls_at(run, function):
        for ways, (is_float, side) in () if call.is_external else parts:
            if ways is not None and (mode := mode_in(call, side, is_float)) not in ways:
                yield f"{call} in the mode {mode}"
