"""The functions that a test calls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from attributor._arguments import checked_call_graph, checked_precision, expect
from attributor.attributes import points_to
from attributor.engine import Attribute
from attributor.errors import AttributorError
from attributor.passes import Pass

from .checks.case import Check
from .checks.failure import CheckFailed
from .checks.passes import TRIVIAL_MODULE, Kit, Rewrite, pass_checks, transform_of
from .checks.search import Search
from .checks.soundness import ORACLES, Oracle, attribute_checks
from .checks.sources import GPU_ATTRIBUTES, generated, given
from .oracles.dataflow import AnyAnalysis, analysis_oracles
from .profiles import current_profile
from .strategies import ALL_FEATURES, Example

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
    precision: str = "full",
    call_graph: str = "values",
    closed_world: bool = False,
) -> Counter[str]:
    """Try every check that applies; raise `CheckFailed` with the first failure, reduced.

    oracle    `oracle(run, position, value)` gives the events that contradict a value. A core
              attribute has its own. Without one, only the rule's contract is checked.
    modules   IR or examples to use in place of generated modules.
    features  what generated modules may contain.
    count     how many modules to try, from `seed` on. Both default to the profile's.

    `precision`, `call_graph` and `closed_world` are those of `solve`. For `points_to`, and with its
    call graph, every other generated module builds linked structures; for `address_spaces` and
    `invariant_memory`, every other one has GPU kernels.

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
    settings = {"precision": checked_precision(precision), "closed_world": closed_world}
    checks = attribute_checks(
        {attribute: oracle}, call_graph=checked_call_graph(call_graph), **settings
    )
    linked, gpu = attribute is points_to or call_graph == "points-to", attribute in GPU_ATTRIBUTES
    tally = _check(
        checks, modules, features, count, seed, closed_world=closed_world, linked=linked, gpu=gpu
    )
    if oracle and not tally["claims"]:
        raise AttributorError(
            f"the oracle was never asked: on {tally['modules']} modules with"
            f" {tally['conclusive runs']} conclusive runs, '{attribute.name}' claims nothing"
        )
    return tally


def check_analysis(
    analysis: AnyAnalysis,
    allows: Callable[..., object],
    *,
    rules: bool = True,
    modules: Iterable[str | Example] | None = None,
    features: Iterable[str] = ALL_FEATURES,
    count: int | None = None,
    seed: int | None = None,
    precision: str = "full",
    call_graph: str = "values",
    closed_world: bool = False,
) -> Counter[str]:
    """Hold the values and the states of a data-flow analysis against runs.

    `allows` says what a value of the lattice means. For a `ValueAnalysis`, `allows(claim, value,
    type)` is whether a value of the interpreter is among those claimed. For a `DemandAnalysis`,
    `allows(claim, a, b, type)` is whether `b` may stand for `a`. For the others, `allows(state,
    visit)` is whether the state is true of a `Visit`.

    With `rules` the rules' contract is checked too, which takes most of the time. See
    `check_attribute` for the rest.
    """
    __tracebackhide__ = True
    checks = attribute_checks(
        analysis_oracles(analysis, allows),
        precision=checked_precision(precision),
        call_graph=checked_call_graph(call_graph),
        closed_world=closed_world,
    )
    checks = checks if rules else {"soundness": checks["soundness"]}
    linked = call_graph == "points-to"
    tally = _check(checks, modules, features, count, seed, closed_world=closed_world, linked=linked)
    if not tally["claims"]:
        raise AttributorError(f"on {tally['modules']} modules, the analysis claims nothing")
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
        transform(TRIVIAL_MODULE)  # a mistake in the pipeline is no counterexample
    elif options:
        raise AttributorError("options are for a pipeline or a Pass, not for a function")
    tally = _check(pass_checks(transform, kit), modules, features, count, seed, kit)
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
    *,
    closed_world: bool = False,
    linked: bool = False,
    gpu: bool = False,
) -> Counter[str]:
    __tracebackhide__ = True
    count, seed = current_profile(count, seed)
    if modules is None:
        features = kit.features if kit and features is ALL_FEATURES else features
        source = generated(features, kit, closed_world=closed_world, linked=linked, gpu=gpu)
    else:
        listed = [modules] if isinstance(modules, str | Example) else list(modules)
        named = [(f"module {n}", each) for n, each in enumerate(listed)]
        source = given(named, kit, closed_world=closed_world)
        count = max(count, len(listed))
    findings = Search(checks, source).run(range(seed, seed + count), stop_at_first=True)
    if findings.failures:
        raise CheckFailed(findings.failures)
    return findings.tally
