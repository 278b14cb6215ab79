"""The levels of precision, as the attributes that each replaces or disables.

Liveness also reads `Program.precision`, to leave out the checkpoints that only deduction can close.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from attributor._arguments import checked_precision, each_of, expect
from attributor.attributes.contents.loaded_values import loaded_values
from attributor.attributes.control.call_targets import call_targets, named_target
from attributor.attributes.control.taken import taken
from attributor.engine import Attribute

AnyAttribute = Attribute[Any, Any]


def with_precision(
    precision: str, replace: Mapping[AnyAttribute, AnyAttribute], disable: Iterable[AnyAttribute]
) -> tuple[Mapping[AnyAttribute, AnyAttribute], Iterable[AnyAttribute]]:
    """Add a level's choices to a caller's, which win where the two differ."""
    if checked_precision(precision) == "full":
        return replace, disable
    expect(replace, Mapping, "replace", "; write {attribute: replacement}")
    disabled = [*each_of(disable, Attribute, "disable")]
    disabled += [each for each in (taken, loaded_values) if each not in replace]
    return replace if call_targets in disabled else {
        call_targets: named_target,
        **replace,
    }, disabled
