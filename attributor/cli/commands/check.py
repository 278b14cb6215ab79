"""`attributor check`: look for a module on which an attribute, a pass or a tool is wrong."""

from __future__ import annotations

import os
import re
import time
from argparse import Namespace
from collections.abc import Iterable
from functools import partial
from textwrap import indent
from typing import Any

import attrs

from attributor.attributes import points_to
from attributor.cli import streams
from attributor.cli.check_on import check_on
from attributor.cli.check_plugins import chosen_witnesses, loaded_library, loaded_oracles
from attributor.cli.flags import Parser
from attributor.cli.input import add_call_graph_flag, add_precision_flag, read_verified
from attributor.cli.invocation import invocation
from attributor.cli.selection import chosen_attributes
from attributor.engine import Attribute
from attributor.errors import AttributorError
from attributor.passes import Pass
from attributor.passes.pipeline import parse_pipeline
from attributor.testing.checks.aliasing import may_alias
from attributor.testing.checks.case import Check
from attributor.testing.checks.findings import finding_checks, require_bugs
from attributor.testing.checks.passes import (
    TRIVIAL_MODULE,
    Kit,
    pass_checks,
    run_tool,
    transform_of,
)
from attributor.testing.checks.search import Findings, Search
from attributor.testing.checks.soundness import (
    ORACLES,
    Subject,
    attribute_checks,
    default_oracles,
    subject_of,
)
from attributor.testing.checks.sources import GPU_ATTRIBUTES, Source, generated, given
from attributor.testing.mutation.survey import require_mutable, survey
from attributor.testing.profiles import COUNTS, random_seed
from attributor.testing.steering.guide import Guide
from attributor.testing.strategies import ALL_FEATURES
from attributor.testing.strategies.library import Library

_SECONDS = 100
_MODULES = 5000
_TRIES_FOR_A_FILE = 20
_NOT_WITH_ON = (
    "checker",
    "passes",
    "tool",
    "kit",
    "mutate",
    "only",
    "without",
    "count",
    "time",
    "save",
)
_ALIASING = frozenset({"points_to", "may_alias"})


def _parser() -> Parser:
    parser = Parser(
        "check",
        "Look for a module on which a deduced fact is false or a pass is wrong, and reduce it."
        " By default this checks the core attributes and the attributor pass.",
        runs_passes=True,
    )
    operands = "modules in place of generated ones; with --on, the arguments of the program"
    parser.add_argument("files", nargs="*", metavar="FILE", help=operands)
    parser.flag("on", "FILE", "solve this program, run it, and hold every fact against the run")
    parser.flag("max-steps", "N", "with --on, give up after N instructions", type=int)
    parser.flag("attribute", "A,B", "check these attributes", action="append")
    parser.flag("checker", "A,B", "check that these checkers miss no bug that a run shows")
    parser.flag("passes", "PIPELINE", "check this pipeline")
    parser.flag("tool", "COMMAND", "check a shell command from IR on stdin to IR on stdout")
    parser.flag("kit", "NAME", "use this plug-in's modules and checks; a pass may bring its own")
    add_precision_flag(parser)
    add_call_graph_flag(parser)
    parser.switch("closed-world", "solve each module as the whole program, and run it as one")
    parser.switch("mutate", "then plant faults in the loaded rules, and list those that survive")
    parser.flag("only", "A,B", "run only these checks, such as soundness,refinement")
    parser.flag("without", "A,B", "generate modules without these features, such as undef")
    parser.flag("seed", "N", "the seed of the first module; by default a random one", type=int)
    parser.flag("count", "N", "try this many modules, however long it takes", type=int)
    parser.flag("time", "SECONDS", f"end within this time (default {_SECONDS})", type=float)
    parser.flag("save", "FOLDER", "write each reduced module there, with its report in comments")
    parser.jobs("work in this many processes; -j alone is one for each core", default=1)
    return parser


def main(words: list[str]) -> int:
    parser = _parser()
    if any(re.match("--?checker(=|$)", word) for word in words):
        parser.set_defaults(precision="quick", call_graph="points-to")  # as for `find`
    arguments = parser.read(words)
    for name in ("count", "time", "jobs"):
        if (value := getattr(arguments, name)) is not None and not 0 < value < 1e9:
            raise streams.UsageError(f"--{name} must be positive and below 10^9, but is {value}")
    if arguments.on is not None:
        return _check_on(arguments)
    if arguments.max_steps is not None:
        raise streams.UsageError("--max-steps goes with --on")

    witnesses = chosen_witnesses(arguments)
    if witnesses:
        subject, checks = None, finding_checks(witnesses, **_settings(arguments))
        source = _source(arguments, None, loaded_library(witnesses.values()), closed_world=True)
    else:
        kit, subject = _kit(arguments), _subject(arguments)
        checks = _checks(arguments, subject, kit)
        source = _source(arguments, kit, loaded_library(), closed_world=arguments.closed_world)
    guide = _guide(arguments, subject) if subject else None
    search = Search(checks, source, arguments.jobs, guide)
    seed = random_seed() if arguments.seed is None else arguments.seed
    count = arguments.count or _TRIES_FOR_A_FILE * len(arguments.files)
    count = count or (COUNTS["quick"] if arguments.mutate else _MODULES)
    seconds = arguments.time or (None if arguments.count or arguments.mutate else _SECONDS)
    start = time.monotonic()
    show = partial(_show_progress, count, seconds, start)
    findings = search.run(range(seed, seed + count), seconds=seconds, on_progress=show)
    if not findings.tally["modules"] and not findings.failures:
        raise AttributorError("time ran out before one module was checked; give a larger --time")
    if not findings.failures:
        require_bugs(witnesses, findings.tested)
        _require_tested(arguments, findings, search, subject)
        if subject and guide and arguments.mutate:
            invocation().progress.status = lambda: "planting faults"
            patience = findings.tally["modules"]
            findings.tally.mutations = survey(subject, guide, patience, arguments.jobs)
    streams.write_output(_report(findings, seed, time.monotonic() - start))
    if arguments.save:
        _save(findings, arguments.save)
    return 1 if findings.failures else 0


def _check_on(arguments: Namespace) -> int:
    for name in _NOT_WITH_ON:
        if getattr(arguments, name):
            hint = "; `attributor run --passes` runs a program after passes" * (name == "passes")
            raise streams.UsageError(f"--{name} does not go with --on{hint}")
    subject = _subject(arguments)
    assert subject is not None
    return check_on(arguments, subject)


def _require_tested(
    arguments: Namespace, findings: Findings, search: Search, subject: Subject | None
) -> None:
    """Of the core attributes, those that are not named need not each claim something."""
    if findings.tally["runs"] and not (findings.tally["conclusive runs"] or arguments.checker):
        raise AttributorError("the check tested nothing: no run ended without undefined behaviour")
    if subject and search.guide and "soundness" in search.checks:
        held = [each for each in search.guide.attributes if subject.oracles[each]]
        own = [each for each in held if each not in ORACLES and each is not may_alias]
        is_any_tested = any(each.name in findings.tested for each in held)
        findings.require_tested(own if is_any_tested else held)


def _guide(arguments: Namespace, subject: Subject) -> Guide:
    features = None if arguments.files else ALL_FEATURES.difference(_left_out(arguments))
    guide = Guide(subject.oracles, features, closed_world=arguments.closed_world)
    if arguments.mutate:
        require_mutable(subject, guide)
    return guide


def _kit(arguments: Namespace) -> Kit | None:
    if arguments.attribute or (arguments.passes is None and arguments.tool is None):
        if arguments.kit is not None:
            raise streams.UsageError("--kit goes with --passes or --tool, and without --attribute")
        return None
    registry = invocation().registry
    kits: dict[str, Kit] = {}
    for kit in registry.plugins("attributor.kits", Kit):
        kits.setdefault(kit.name, kit)
    streams.warn_of_plugins()
    if arguments.kit is None:
        names = {stage.step.name for stage in parse_pipeline(arguments.passes or "", registry)}
        return next((kit for kit in kits.values() if names.intersection(kit.passes)), None)
    streams.require_known("kit", arguments.kit, kits)
    return kits[arguments.kit]


def _settings(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("precision", "call_graph", "closed_world")}


def _subject(arguments: Namespace) -> Subject | None:
    """The attributes to check, if any are."""
    if arguments.mutate and (arguments.tool is not None or arguments.passes is not None):
        raise streams.UsageError("--mutate is for attributes, not for --passes or --tool")
    if not arguments.attribute and (arguments.tool is not None or arguments.passes is not None):
        return None
    offered = dict(invocation().files.offered(Attribute))
    oracles: dict[Attribute[Any, Any], Any] = loaded_oracles(Attribute)
    loaded: list[Attribute[Any, Any]] = [*offered, *oracles]
    if arguments.mutate and not loaded and not arguments.attribute:
        raise streams.UsageError("--mutate needs a rule of yours; name its file with --load")
    core = () if arguments.mutate else default_oracles(arguments.call_graph)
    chosen = _named_attributes(arguments, oracles) or [*core, *loaded]
    # The states of a data-flow analysis come with its values.
    states = {f"{each.name}_before" for each in chosen}
    chosen += [each for each in oracles if each.name in states]
    oracles = dict(ORACLES) | oracles
    for each, path in offered.items():
        if each in chosen and not oracles.get(each):
            streams.complain(
                "warning",
                f"no run is held against '{each.name}'; for that, {path} must define"
                " ORACLES = {ATTRIBUTE: ORACLE}",
            )
    return subject_of({each: oracles.get(each) for each in chosen}, **_settings(arguments))


def _checks(arguments: Namespace, subject: Subject | None, kit: Kit | None) -> dict[str, Check]:
    if arguments.tool is not None and arguments.passes is not None:
        raise streams.UsageError("give --tool or --passes, not both")
    is_default = not arguments.attribute and not arguments.mutate
    settings = _settings(arguments)
    checks = attribute_checks(subject.oracles, **settings) if subject else {}
    if is_default or arguments.tool is not None or arguments.passes is not None:
        pipeline = "attributor" if arguments.passes is None else arguments.passes
        passes = [each for each, _ in invocation().files.offered(Pass)]
        transform = transform_of(pipeline, arguments.pass_options, passes, **settings)
        if arguments.tool is not None:
            transform = partial(run_tool, arguments.tool)
        # A wrong command or pipeline is no counterexample.
        if not transform(TRIVIAL_MODULE).strip():
            raise AttributorError("the tool writes nothing to its standard output")
        checks |= pass_checks(transform, kit)
    wanted = arguments.only.split(",") if arguments.only else list(checks)
    for name in wanted:
        streams.require_known("check", name, checks)
    return {name: check for name, check in checks.items() if name in wanted}


def _names(arguments: Namespace) -> list[str]:
    return [name for text in arguments.attribute or () for name in text.split(",")]


def _named_attributes(
    arguments: Namespace, with_oracles: Iterable[Attribute[Any, Any]]
) -> list[Attribute[Any, Any]]:
    known = dict.fromkeys(_ALIASING, points_to) | {each.name: each for each in with_oracles}
    others = [name for name in _names(arguments) if name not in known]
    named = [known[name] for name in _names(arguments) if name in known]
    return [*(chosen_attributes(others) if others else ()), *named]


def _left_out(arguments: Namespace) -> list[str]:
    return arguments.without.split(",") if arguments.without else []


def _source(
    arguments: Namespace, kit: Kit | None, library: Library, *, closed_world: bool
) -> Source:
    features = kit.features if kit else ALL_FEATURES
    left_out = _left_out(arguments)
    for name in left_out:
        streams.require_known("feature", name, sorted(features))
    if not arguments.files:
        linked = arguments.call_graph == "points-to" or not _ALIASING.isdisjoint(_names(arguments))
        gpu = any(each.name in _names(arguments) for each in GPU_ATTRIBUTES)
        features = features.difference(left_out)
        return generated(
            features, kit, closed_world=closed_world, library=library, linked=linked, gpu=gpu
        )
    if left_out:
        raise streams.UsageError("--without is for generated modules, not for files")
    modules = [(path, read_verified(path).text()) for path in arguments.files]
    invocation().begin("check")
    return given(modules, kit, closed_world=closed_world, library=library)


def _show_progress(count: int, seconds: float | None, start: float, findings: Findings) -> None:
    modules, kinds = findings.tally["modules"], len(findings.sightings)
    done = max(modules / count, (time.monotonic() - start) / seconds if seconds else 0)
    text = (
        f"{min(done, 1):.0%}: {_counted(modules, 'module')}, {_counted(kinds, 'kind')} of failure"
    )
    text += f", {len(findings.failures)} reduced" if findings.failures else ""
    invocation().progress.status = lambda: text
    invocation().progress.draw()


def _save(findings: Findings, folder: str) -> None:
    streams.make_folder(folder)
    for failure in findings.failures:
        report = indent(str(attrs.evolve(failure, module="")), "; ", lambda line: True)
        text = f"{report}\n\n{failure.module}"
        name = "-".join(re.findall(r"\w+", failure.title))
        streams.write_output(
            text.encode(errors="surrogateescape"), os.path.join(folder, f"{name}.ll")
        )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _report(findings: Findings, seed: int, seconds: float) -> str:
    tally = findings.tally
    lines = [f"{failure}\n" for failure in findings.failures]
    lines.append(
        f"checked {_counted(tally['modules'], 'module')} from seed {seed} in {seconds:.0f} s"
    )
    counts = [f"{number:,} {what}" for what, number in sorted(tally.items()) if what != "modules"]
    lines += [f"  {each}" for each in counts]
    lines += [] if findings.failures else tally.gaps()
    for title, sightings in findings.sightings.items():
        lines.append(f"FAILED {title}, in {_counted(len(sightings), 'module')}")
    return "\n".join(lines if findings.failures else [*lines, "no failure"]) + "\n"
