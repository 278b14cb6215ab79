"""The functions that a test calls."""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from attributor import ir
from attributor._arguments import checked_call_graph, checked_precision, expect
from attributor.attributes import points_to
from attributor.dataflow import Checker
from attributor.engine import Attribute
from attributor.errors import AttributorError
from attributor.passes import Pass

from .checks.case import Check
from .checks.failure import CheckFailed
from .checks.findings import finding_checks, require_bugs
from .checks.passes import TRIVIAL_MODULE, Kit, Rewrite, pass_checks, transform_of
from .checks.programs import hold_against_program
from .checks.search import Findings, Search
from .checks.soundness import (
    ORACLES,
    Oracle,
    Oracles,
    Subject,
    attribute_checks,
    default_oracles,
    subject_of,
)
from .checks.sources import GPU_ATTRIBUTES, generated, given
from .checks.tally import Tally
from .mutation.survey import require_mutable, survey
from .oracles.dataflow import AnyAnalysis, analysis_oracles
from .oracles.findings import FindingOracle, witness_of
from .profiles import current_profile
from .steering.guide import Guide
from .strategies import ALL_FEATURES, Example
from .strategies.features import checked_features
from .strategies.library import LibraryFunction, checked_library

P = TypeVar("P", bound=Hashable)
V = TypeVar("V")


def check_attribute(
    attribute: Attribute[P, V],
    *,
    oracle: Oracle | None = None,
    modules: Iterable[str | Example] | None = None,
    features: Iterable[str] = ALL_FEATURES,
    library: Iterable[LibraryFunction] = (),
    count: int | None = None,
    seed: int | None = None,
    precision: str = "full",
    call_graph: str = "values",
    closed_world: bool = False,
    mutate: bool = False,
) -> Tally:
    """Try every check that applies; raise `CheckFailed` with the first failure, reduced.

    oracle    `oracle(run, position, value)` gives the events that contradict a value. A core
              attribute has its own. Without one, only the rule's contract is checked.
    modules   IR or examples to use in place of generated modules.
    features  what generated modules may contain.
    library   functions for them to call, such as a source, a sink or an allocator.
    count     how many modules to try, from `seed` on. Both default to the profile's. Up to three
              times as many small cases come first.
    mutate    once the rule has passed, plant faults in it and see which are not caught.

    `precision`, `call_graph` and `closed_world` are those of `solve`. For `points_to`, and with its
    call graph, every other generated module builds linked structures; for `address_spaces` and
    `invariant_memory`, every other one has GPU kernels.

    Returns what was tried, with the lines of the rule that never ran; those are logged too. A check
    in which no run tested a claim raises an `AttributorError`.
    """
    __tracebackhide__ = True
    expect(attribute, Attribute, "the attribute")
    if attribute.positions is None and attribute not in ORACLES:
        raise AttributorError(
            f"'{attribute.name}' lists no positions, so there is nothing to check; declare it"
            " with `positions=`, such as `functions` or `values` of attributor.attributes"
        )
    subject = _subject(
        {attribute: oracle or ORACLES.get(attribute)}, precision, call_graph, closed_world
    )
    return _check_rules(subject, True, mutate, modules, features, library, count, seed)


def check_analysis(
    analysis: AnyAnalysis,
    allows: Callable[..., object],
    *,
    rules: bool = True,
    modules: Iterable[str | Example] | None = None,
    features: Iterable[str] = ALL_FEATURES,
    library: Iterable[LibraryFunction] = (),
    count: int | None = None,
    seed: int | None = None,
    precision: str = "full",
    call_graph: str = "values",
    closed_world: bool = False,
    mutate: bool = False,
) -> Tally:
    """Hold the values and the states of a data-flow analysis against runs.

    `allows` says what a value of the lattice means. For a `ValueAnalysis`, `allows(claim, value,
    type)` is whether a value of the interpreter is among those claimed. For a `DemandAnalysis`,
    `allows(claim, a, b, type)` is whether `b` may stand for `a`. For the others, `allows(state,
    visit)` is whether the state is true of a `Visit`.

    With `rules` the rules' contract is checked too, which takes most of the time. See
    `check_attribute` for the rest.
    """
    __tracebackhide__ = True
    subject = _subject(analysis_oracles(analysis, allows), precision, call_graph, closed_world)
    return _check_rules(subject, rules, mutate, modules, features, library, count, seed)


def check_findings(
    checker: Checker,
    oracle: FindingOracle | None = None,
    *,
    modules: Iterable[str | Example] | None = None,
    features: Iterable[str] = ALL_FEATURES,
    library: Iterable[LibraryFunction] = (),
    count: int | None = None,
    seed: int | None = None,
    precision: str = "quick",
    call_graph: str = "points-to",
    closed_world: bool = False,
) -> Tally:
    """Raise `CheckFailed` if a run shows a bug of which the checker has no finding.

    `oracle(run)` gives a `Finding` for each bug in a run. A built-in checker, and one of its name,
    has an oracle and a library of its own. The defaults of the solve are those of `attributor
    find`. See `check_attribute` for the rest.
    """
    __tracebackhide__ = True
    expect(checker, Checker, "the checker")
    witness = witness_of(checker, oracle)
    settings = _subject({}, precision, call_graph, closed_world).settings
    checks = finding_checks({checker: witness}, **settings)
    library = (*witness.library, *checked_library(library))
    findings = _check(checks, modules, features, library, count, seed, closed_world=True)
    require_bugs([checker], findings.tested)
    return findings.tally


def check_pass(
    rewrite: Rewrite,
    *,
    options: Mapping[str, object] | None = None,
    kit: Kit | None = None,
    modules: Iterable[str | Example] | None = None,
    features: Iterable[str] = ALL_FEATURES,
    library: Iterable[LibraryFunction] = (),
    count: int | None = None,
    seed: int | None = None,
) -> Tally:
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
    tally = _check(pass_checks(transform, kit), modules, features, library, count, seed, kit).tally
    if not tally["changed modules"]:
        raise AttributorError(f"the pass changed none of {tally['modules']} modules")
    if not tally["compared runs"]:
        raise AttributorError("no run was free of undefined behaviour and of nondeterminism")
    return tally


def check_program(
    module: ir.Module,
    words: Sequence[str | bytes] = ("main",),
    *,
    oracles: Oracles | None = None,
    precision: str = "full",
    call_graph: str = "values",
    closed_world: bool = False,
    **options: Any,
) -> Tally:
    """Solve a whole program, run its `main`, and raise `CheckFailed` if the run refutes a fact.

    `words` are its `argv`. `oracles` gives the attributes to check, each with its oracle; by
    default the core's. The `options` are those of `run_program`, such as `stdin` and `files`.
    A run with undefined behaviour, or one that does not end, raises an `AttributorError`.
    """
    __tracebackhide__ = True
    expect(module, ir.Module, "the module", "; read_module makes one of a file")
    oracles = default_oracles(call_graph) if oracles is None else oracles
    expect(oracles, Mapping, "the oracles", "; give {ATTRIBUTE: ORACLE}")
    subject = _subject(oracles, precision, call_graph, closed_world)
    failures, tally, _ = hold_against_program(subject, module, words, **options)
    if failures:
        raise CheckFailed(failures)
    return tally


def _subject(oracles: Oracles, precision: str, call_graph: str, closed_world: bool) -> Subject:
    return subject_of(
        oracles,
        precision=checked_precision(precision),
        call_graph=checked_call_graph(call_graph),
        closed_world=closed_world,
    )


def _check_rules(
    subject: Subject,
    rules: bool,
    mutate: bool,
    modules: Iterable[str | Example] | None,
    features: Iterable[str],
    library: Iterable[LibraryFunction],
    count: int | None,
    seed: int | None,
) -> Tally:
    __tracebackhide__ = True
    checks = attribute_checks(subject.oracles, **subject.settings)
    checks = checks if rules else {"soundness": checks["soundness"]}
    features, closed_world = checked_features(features), subject.settings["closed_world"]
    guide = Guide(subject.oracles, features if modules is None else None, closed_world=closed_world)
    if mutate:
        require_mutable(subject, guide)
    linked = points_to in subject.oracles or subject.settings["call_graph"] == "points-to"
    findings = _check(
        checks,
        modules,
        features,
        library,
        count,
        seed,
        guide=guide,
        closed_world=closed_world,
        linked=linked,
        gpu=not GPU_ATTRIBUTES.isdisjoint(subject.oracles),
    )
    tally, attribute = findings.tally, guide.attributes[0]
    findings.require_tested([attribute] if subject.oracles[attribute] else [])
    if mutate:
        tally.mutations = survey(subject, guide, patience=tally["modules"])
    level = logging.WARNING if tally.never_ran or mutate else logging.INFO
    passed = f"'{attribute.name}' passed, with {tally['claims tested']:,} claims tested"
    logging.getLogger(__package__).log(level, "\n".join([passed, *tally.gaps()]))
    return tally


def _check(
    checks: Mapping[str, Check],
    modules: Iterable[str | Example] | None,
    features: Iterable[str],
    library: Iterable[LibraryFunction],
    count: int | None,
    seed: int | None,
    kit: Kit | None = None,
    *,
    guide: Guide | None = None,
    closed_world: bool = False,
    linked: bool = False,
    gpu: bool = False,
) -> Findings:
    __tracebackhide__ = True
    count, seed = current_profile(count, seed)
    library = checked_library(library)
    if kit and library:
        raise AttributorError("a kit brings its own modules, which call no `library`")
    if modules is None:
        features = kit.features if kit and features is ALL_FEATURES else features
        source = generated(
            features, kit, closed_world=closed_world, linked=linked, gpu=gpu, library=library
        )
    else:
        listed = [modules] if isinstance(modules, str | Example) else list(modules)
        named = [(f"module {n}", each) for n, each in enumerate(listed)]
        source = given(named, kit, closed_world=closed_world, library=library)
        count = max(count, len(listed))
    findings = Search(checks, source, guide=guide).run(
        range(seed, seed + count), stop_at_first=True
    )
    if findings.failures:
        raise CheckFailed(findings.failures)
    return findings
