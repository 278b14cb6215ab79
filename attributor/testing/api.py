"""The functions that a test calls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from attributor import ir
from attributor._arguments import expect
from attributor.engine import Attribute
from attributor.errors import AttributorError
from attributor.passes import Pass

from .checks.case import Check
from .checks.failure import CheckFailed
from .checks.kits import Kit, kit_checks, kit_files, kit_source
from .checks.passes import TRIVIAL_MODULE, Rewrite, pass_checks, transform_of
from .checks.search import Search, Source
from .checks.soundness import ORACLES, Oracle, attribute_checks
from .profiles import current_profile
from .strategies import ALL_FEATURES, Example, example_for, generate

P = TypeVar("P", bound=Hashable)
V = TypeVar("V")


def check_attribute(
    attribute: Attribute[P, V],
    *,
    oracle: Oracle | None = None,
    modules: Iterable[str | Example] | None = None,
    features: Iterable[str] = ALL_FEATURES,
    count: int | None = None,
    seed: int | None = None,
) -> Counter[str]:
    """Try every check that applies; raise `CheckFailed` with the first failure, reduced.

    oracle    `oracle(run, position, value)` gives the events that contradict a value. A core
              attribute has its own. Without one, only the rule's contract is checked.
    modules   IR or examples to use in place of generated modules.
    features  what generated modules may contain.
    count     how many modules to try, from `seed` on. Both default to the profile's.

    Returns counts of what was tried.
    """
    __tracebackhide__ = True
    expect(attribute, Attribute, "the attribute")
    if attribute.positions is None and attribute not in ORACLES:
        raise AttributorError(
            f"'{attribute.name}' lists no positions, so there is nothing to check; declare it"
            " with `positions=`, such as `functions` or `values` of attributor.attributes"
        )
    oracle = oracle or ORACLES.get(attribute)
    tally = _check(attribute_checks({attribute: oracle}), modules, features, count, seed)
    if oracle and not tally["claims"]:
        raise AttributorError(
            f"the oracle was never asked: on {tally['modules']} modules with"
            f" {tally['conclusive runs']} conclusive runs, '{attribute.name}' claims nothing"
        )
    return tally


def check_pass(
    rewrite: Rewrite,
    *,
    options: Mapping[str, object] | None = None,
    kit: Kit | None = None,
    modules: Iterable[str | Example] | None = None,
    features: Iterable[str] = ALL_FEATURES,
    count: int | None = None,
    seed: int | None = None,
) -> Counter[str]:
    """Raise `CheckFailed` unless each output is valid and does only what its input could.

    `rewrite` is a pipeline or a `Pass`, which take `options`; or a function that edits the module
    it is given, or returns a new one or its text. A `kit` brings its own modules, features and
    checks. See `check_attribute` for the rest.
    """
    __tracebackhide__ = True
    expect(rewrite, (str, Pass, Callable), "the rewrite")
    transform = transform_of(rewrite, options)
    if isinstance(rewrite, str | Pass):
        transform(
            TRIVIAL_MODULE
        )  # a mistake in the pipeline is the caller's, and no counterexample
    elif options:
        raise AttributorError("options are for a pipeline or a Pass, not for a function")
    checks = kit_checks(kit, transform) if kit else pass_checks(transform)
    tally = _check(checks, modules, features, count, seed, kit)
    if not tally["changed modules"]:
        raise AttributorError(f"the pass changed none of {tally['modules']} modules")
    if not tally["compared runs"]:
        raise AttributorError("no run was free of undefined behaviour and of nondeterminism")
    return tally


def _check(
    checks: Mapping[str, Check],
    modules: Iterable[str | Example] | None,
    features: Iterable[str],
    count: int | None,
    seed: int | None,
    kit: Kit | None = None,
) -> Counter[str]:
    __tracebackhide__ = True
    count, seed = current_profile(count, seed)
    if modules is None and kit:
        source = kit_source(kit, kit.features if features is ALL_FEATURES else features)
    elif modules is None:
        source = generated(features)
    else:
        listed = [modules] if isinstance(modules, str | Example) else list(modules)
        source = (kit_files if kit else given)(
            [(f"module {n}", each) for n, each in enumerate(listed)]
        )
        count = max(count, len(listed))
    findings = Search(checks, source).run(range(seed, seed + count), stop_at_first=True)
    if findings.failures:
        raise CheckFailed(findings.failures)
    return findings.tally


def generated(features: Iterable[str]) -> Source:
    chosen = features if isinstance(features, str) else frozenset(features)
    return Source(partial(generate, features=chosen))


def given(modules: Sequence[tuple[str, str | Example]]) -> Source:
    """The named modules in turn, each time with new inputs unless it is an `Example`."""
    if not modules:
        raise AttributorError("there is no module to check")
    for _, module in modules:
        ir.verify(module.module() if isinstance(module, Example) else ir.parse_module(module))

    def example(seed: int) -> Example:
        _, module = modules[seed % len(modules)]
        return module if isinstance(module, Example) else example_for(module, seed)

    return Source(example, lambda seed: f"{modules[seed % len(modules)][0]}, seed {seed}")
