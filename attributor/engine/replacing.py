"""Solving an attribute by another's rule, or by none."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from attributor._arguments import each_of, expect
from attributor.engine.declarations import AnyAttribute, Attribute
from attributor.errors import AttributorError


def definitions(
    replace: Mapping[AnyAttribute, AnyAttribute] | None, disable: Iterable[AnyAttribute]
) -> dict[AnyAttribute, AnyAttribute]:
    """For each attribute that is replaced or disabled, the attribute whose rule it takes."""
    replace = replace or {}
    expect(replace, Mapping, "replace", "; write {attribute: replacement}")
    found = {each: Disabled(each) for each in each_of(disable, Attribute, "disable")}
    for attribute, other in replace.items():
        each_of((attribute, other), Attribute, "the keys and values of replace")
        if attribute in found:
            raise AttributorError(f"'{attribute.name}' cannot be both replaced and disabled")
        refusal = f"'{other.name}' cannot replace '{attribute.name}'"
        if other.lattice != attribute.lattice:
            raise AttributorError(f"{refusal}: declare both with the same lattice object")
        if other.inductive != attribute.inductive:
            # Either kind's rule, or its readers, could then justify what must not justify itself.
            raise AttributorError(f"{refusal}: only one of them is inductive")
    return {**found, **replace}


class Disabled(Attribute[Any, Any]):
    """What takes the place of a disabled attribute. Its rule adds nothing to the known value."""

    def __init__(self, attribute: AnyAttribute) -> None:
        worst = attribute.worst
        super().__init__(
            "disabled", attribute.lattice, lambda q, _: q.blame(worst, "it is disabled")
        )
