"""Plant faults in ordinary analyses, and measure how many unsound ones the default check catches.

Run it as `python -m benchmarks.mutants`. The referee says which mutants are unsound.
"""

from __future__ import annotations

import argparse
import ast
import logging
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any
from unittest import mock

from attributor._workers import Lost, in_workers
from attributor.testing import CheckFailed, check_analysis, check_attribute
from attributor.testing.checks.limits import Stuck, processor_limit
from attributor.testing.checks.sources import Source
from attributor.testing.mutation.faults import Fault, Mutant, mutants
from attributor.testing.mutation.survey import limit_memory
from attributor.testing.steering.rule_code import RuleCode

from .arithmetic import signed
from .referee import Referee, Trial
from .trials import alignment_trials, demand_trials, value_trials

MAX_SECONDS = 30
TARGET = 0.95
_SECONDS_TO_REFEREE = 1  # a mutant that needs more is shifting by billions


def _values(between: Callable[[ModuleType, int, int, int], Any]) -> Any:
    return partial(value_trials, between)


TRIALS: dict[str, Callable[[ModuleType], Iterable[Trial]]] = {
    "intervals": _values(lambda m, a, b, n: tuple(sorted((signed(a, n), signed(b, n))))),
    "known_bits": _values(lambda m, a, b, n: m.Bits(~(a | b) % (1 << n), a & b)),
    "signs": _values(lambda m, a, b, n: frozenset(m.sign(signed(e, n)) for e in (a, b))),
    "parity": _values(lambda m, a, b, n: None if (a ^ b) & 1 else frozenset({a & 1})),
    "alignment": alignment_trials,
    "demanded_bits": demand_trials,
    "sign_bits": _values(lambda m, a, b, n: min(m.count_in(signed(e, n), n) for e in (a, b))),
}


def check(module: ModuleType, seed: int | None) -> Any:
    """As the author of the analysis would."""
    if hasattr(module, "analysis"):
        return check_analysis(module.analysis, module.allows, seed=seed)
    ((attribute, oracle),) = module.ORACLES.items()
    return check_attribute(attribute, oracle=oracle, seed=seed)


def with_fault(right: ModuleType, fault: Fault, folder: str) -> ModuleType:
    """A copy of the analysis with the fault in its file, where a check can read it."""

    class Planter(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            place = isinstance(node, ast.expr | ast.stmt) and (node.lineno, node.col_offset)
            if place != (fault.line.number, fault.column) or ast.unparse(node) != fault.old:
                return self.generic_visit(node)
            (new,) = ast.parse(fault.new).body
            return new.value if isinstance(new, ast.Expr) and isinstance(node, ast.expr) else new

    text = ast.unparse(Planter().visit(ast.parse(Path(fault.line.path).read_text())))
    path = Path(folder, f"{right.__name__.rpartition('.')[2]}_{abs(hash(text))}.py")
    path.write_text(text)
    spec = spec_from_file_location(path.stem, path)
    assert spec
    assert spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def unsound_mutants(
    name: str, folder: str, planted: Iterable[Mutant]
) -> Iterator[tuple[Fault, str]]:
    """Each with a false claim that it makes."""
    right = analysis(name)
    referee = Referee(right, TRIALS[name](right))
    for mutant in planted:
        module = with_fault(right, mutant.fault, folder)
        with suppress(Stuck), processor_limit(_SECONDS_TO_REFEREE):
            if witness := referee.witness(module, mutant.fault.line.number):
                yield mutant.fault, witness


def analysis(name: str) -> ModuleType:
    return import_module(f"{__package__}.analyses.{name}")


def _apart(job: Callable[[], Any]) -> Any:
    """Do a job in a process of its own, which a mutant may do with as it likes."""

    def limited() -> Any:
        limit_memory()
        return job()

    ((_, result),) = in_workers([limited], 1)
    if isinstance(result, Lost):
        raise SystemExit(result.cause)
    return result


class _TooLate(BaseException):
    pass


def _catch(right: ModuleType, fault: Fault, folder: str, seed: int | None) -> tuple[str, float]:
    """The failure that the check finds in time, if any, and its processor time without reducing."""

    def stop(*_: object) -> None:
        raise _TooLate

    module, start = with_fault(right, fault, folder), time.process_time()
    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS)
    try:
        with suppress(_TooLate), mock.patch.object(Source, "reduce"):
            check(module, seed)
    except CheckFailed as failed:
        failure = failed.failures[0]
        return f"{failure.check} ({failure.origin})", time.process_time() - start
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "", time.process_time() - start


def _passes(right: ModuleType, seed: int | None) -> tuple[bool, float]:
    start = time.process_time()
    try:
        check(right, seed)
    except CheckFailed as failed:
        print(failed, file=sys.stderr)
        return False, time.process_time() - start
    return True, time.process_time() - start


def measure(name: str, folder: str, sample: int | None, seed: int | None) -> tuple[str, bool]:
    """A row of the table, and whether it meets the target."""
    right = analysis(name)
    planted = mutants(RuleCode(right.ORACLES))
    unsound = _apart(lambda: list(unsound_mutants(name, folder, planted)))
    Random(0).shuffle(unsound)
    tried, times = unsound[:sample], []
    for fault, witness in tried:
        found, seconds = _apart(partial(_catch, right, fault, folder, seed))
        print(f"{seconds:4.1f} s {fault}: {found or 'MISSED ' + witness}", file=sys.stderr)
        times += [seconds] if found and seconds <= MAX_SECONDS else []
    passes, seconds = _apart(partial(_passes, right, seed))
    cells = [name, len(planted), len(unsound), len(tried), len(times)]
    cells += [f"{median(times or [0]):.1f}", f"{max(times, default=0):.1f}"]
    cells += [f"passes in {seconds:.0f} s" if passes else "blamed"]
    return f"| {' | '.join(map(str, cells))} |", passes and len(times) >= TARGET * len(tried)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="ANALYSIS", help=", ".join(TRIALS))
    parser.add_argument("--sample", type=int, help="try only this many unsound mutants of each")
    parser.add_argument("--seed", type=int, help="of the checks; by default the profile's")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(TRIALS):
        parser.error(f"there is no analysis named {min(unknown)}")
    logging.disable()
    print("| Analysis | Mutants | Unsound | Tried | Caught | Median s | Longest s | Right rule |")
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    is_met = True
    with TemporaryDirectory() as folder:
        for name in arguments.names or TRIALS:
            row, meets = measure(name, folder, arguments.sample, arguments.seed)
            print(row, flush=True)
            is_met &= meets
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
