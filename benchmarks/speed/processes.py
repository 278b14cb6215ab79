"""The CPU time and peak memory of whole processes, ours and opt's."""

import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from benchmarks import workload

OPT = "opt-22"
OURS = "attributor"
MAX_SECONDS = 900
TO_FIXPOINT = "-attributor-max-iterations=100000"
OPT_FLAGS = {"ring": [TO_FIXPOINT]}

# Linux starts a child's peak memory at its parent's, so a small process stands between.
_LAUNCHER = """
import os, resource, sys
seconds, *command = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds) + 1))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
child = os.posix_spawnp(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class Failure(RuntimeError):
    """A command did not finish, or a result is wrong."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def least(costs: list[Cost]) -> Cost:
    return Cost(*map(min, zip(*costs, strict=True)))


def measure(command: list[str], max_seconds: int = MAX_SECONDS) -> Cost:
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _LAUNCHER, str(max_seconds), *command],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    name, said = Path(command[0]).name, done.stderr.strip().splitlines() or ["no message"]
    if done.returncode:
        raise Failure(f"{name} did not start: {said[-1]}")
    status, seconds, peak = done.stdout.split()
    if int(status) == -signal.SIGXCPU or float(seconds) > max_seconds:
        raise Failure(f"{name} was stopped after {max_seconds} s")
    if int(status) < 0:
        raise Failure(f"{name} died: {signal.strsignal(-int(status))}")
    if int(status):
        cause = said[-1 if "Traceback" in said[0] else 0]
        raise Failure(f"{name} exited with {status}: {cause[:200]}")
    return Cost(float(seconds), int(peak) / _MAXRSS_PER_MB)


def command(tool: str, passes: str, source: Path, output: Path) -> list[str]:
    start = [OPT] if tool == OPT else [str(our_script()), "opt"]
    return [*start, "-S", f"-passes={passes}", str(source), "-o", str(output)]


def our_script() -> Path:
    return Path(sysconfig.get_path("scripts"), OURS)


class Runner:
    """Measures each tool on each input once, however many sections ask."""

    def __init__(
        self, scratch: Path, runtime: Path, programs: Path, scale: float, repeat: int
    ) -> None:
        self.scratch, self.runtime, self.programs = scratch, runtime, programs
        self.scale, self.repeat = scale, repeat
        self.costs: dict[tuple[str, str, int | None], Cost] = {}
        self._warm: set[str] = set()

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def source(self, family: str, size: int | None) -> Path:
        """The input as text. That without a size is the device runtime."""
        path = self.scratch / f"{family}-{size}.ll"
        if not path.exists():
            if size is None:
                measure(command(OPT, "verify", self.runtime, path))
            else:
                path.write_text(workload.generate(family, size), encoding="utf-8")
        return path

    def output(self, tool: str, family: str, size: int | None) -> Path:
        return self.scratch / f"{family}-{size}.{tool}.ll"

    def verified(self, path: Path) -> Path:
        """The module as opt prints it, which it does only if the module is valid."""
        printed = self.scratch / f"{path.stem}.verified.ll"
        if not printed.exists():
            measure(command(OPT, "verify", path, printed))
        return printed

    def warm_up(self, family: str) -> None:
        """Leave the bytecode of a family's pass cached, so that no measured run compiles it."""
        if (passes := workload.pass_of(family)) not in self._warm:
            measure(command(OURS, passes, self.source(family, 2), self.output(OURS, family, 2)))
            self._warm.add(passes)

    def cost(
        self, tool: str, family: str, size: int | None, max_seconds: int = MAX_SECONDS
    ) -> Cost:
        if (key := (tool, family, size)) not in self.costs:
            passes, output = workload.pass_of(family), self.output(*key)
            words = command(tool, passes, self.source(family, size), output)
            if tool == OPT:
                words += OPT_FLAGS.get(family, [])
            else:
                self.warm_up("web" if size is None else family)
            cost = least([measure(words, max_seconds) for _ in range(self.repeat)])
            if tool == OURS:
                self.verified(output)
            self.costs[key] = cost
        return self.costs[key]
