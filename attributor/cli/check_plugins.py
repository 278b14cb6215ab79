"""What loaded files give to `attributor check`: oracles, checkers and library functions."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from attributor.checkers import BUILT_IN
from attributor.cli import streams
from attributor.cli.invocation import invocation
from attributor.dataflow import Checker
from attributor.engine import Attribute
from attributor.errors import AttributorError
from attributor.testing.oracles.findings import Witness, witness_of
from attributor.testing.strategies.library import Library, LibraryFunction, checked_library

T = TypeVar("T")


def loaded_oracles(kind: type[T]) -> dict[T, Any]:
    """The entries of each file's `ORACLES` whose keys are of this kind."""
    oracles: dict[Any, Any] = {}
    for path, module in invocation().files.modules.items():
        given = getattr(module, "ORACLES", {})
        is_valid = isinstance(given, Mapping)
        if not (is_valid and all(isinstance(key, Attribute | Checker) for key in given)):
            raise AttributorError(
                f"{path}: error: ORACLES must map attributes or checkers to their oracles"
            )
        oracles |= given
    return {key: oracle for key, oracle in oracles.items() if isinstance(key, kind)}


def loaded_library(witnesses: Iterable[Witness] = ()) -> Library:
    """The functions that those need, and the files' own."""
    loaded = [each for each, _ in invocation().files.offered(LibraryFunction)]
    return checked_library([*(each for w in witnesses for each in w.library), *loaded])


def chosen_witnesses(arguments: Namespace) -> dict[Checker, Witness]:
    """Those of the checkers that `--checker` names."""
    oracles = loaded_oracles(Checker)
    if not arguments.checker:
        for each in () if arguments.attribute else oracles:
            streams.complain("warning", f"'{each.name}' is checked only with --checker={each.name}")
        return {}
    for flag in ("attribute", "passes", "tool", "kit", "mutate", "only"):
        if getattr(arguments, flag):
            raise streams.UsageError(f"give --checker or --{flag}, not both")
    loaded = [each for each, _ in invocation().files.offered(Checker)]
    known = {each.name: each for each in (*BUILT_IN, *loaded, *oracles)}
    names = arguments.checker.split(",")
    for name in names:
        streams.require_known("checker", name, known)
    return {known[name]: witness_of(known[name], oracles.get(known[name])) for name in names}
