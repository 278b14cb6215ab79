"""The steps of a compilation, as the compiler's driver lists them for `-###`."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from attributor.driver.processes import Outcome, run
from attributor.errors import AttributorError
from attributor.ir.target.dialect import NEWEST_VERSION, OLDEST_VERSION
from attributor.ir.target.triples import GPUS

_CODE_ACTIONS = ("-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc")
_WORD = r' "(?:[^"\\]|\\.)*"'
_STEP = re.compile(rf"^(?: \(in-process\)\n)?((?:{_WORD})+)\n", re.MULTILINE | re.DOTALL)
_BANNER = re.compile(
    r"^(.*(clang|flang|flang-new) version \d|Target: |Thread model: |InstalledDir: |Build config: "
    r"|(System c|User c|C)onfiguration file).*\n",
    re.MULTILINE,
)
_GCC_FRONT_END = re.compile(r'^ "?\S*/(cc1|cc1plus|f951)"? (?!-E )', re.MULTILINE)
_HIP_SCRIPT = re.compile(r"^# +HIP Object Generator\n(?:[# _.].*\n)*", re.MULTILINE)


class Step(NamedTuple):
    """One command that the driver would run."""

    words: tuple[str, ...]

    @property
    def tool(self) -> str:
        return os.path.basename(self.words[0])

    @property
    def is_front_end(self) -> bool:
        return self.words[1:2] in (("-cc1",), ("-fc1",))

    @property
    def is_built_in(self) -> bool:
        """Whether it is a front end or the assembler of the driver itself."""
        return self.is_front_end or self.words[1:2] == ("-cc1as",)

    @property
    def is_flang(self) -> bool:
        return self.words[1:2] == ("-fc1",)

    @property
    def action(self) -> str | None:
        """The flag by which a front end makes IR, assembly or an object, if it does."""
        if not self.is_front_end or self.has("-fthinlto-index=.*", "-ast-.*", "-fsyntax-only"):
            return None
        return next((word for word in reversed(self.words) if word in _CODE_ACTIONS), None)

    @property
    def is_link(self) -> bool:
        linker = r"(.*-)?(ld(64)?(\..*)?|lld|mold|clang-linker-wrapper)(-\d+)?"
        return re.fullmatch(linker, self.tool) is not None

    @property
    def input(self) -> str:
        """The file that a front end reads."""
        return self.words[-1]

    @property
    def output(self) -> str | None:
        joined = (word.partition("=")[2] for word in self.words if re.match("--?output=", word))
        return self.value("-o") or self.value("--output-file") or next(joined, None)

    @property
    def triple(self) -> str:
        return self.value("-triple") or ""

    @property
    def is_for_a_gpu(self) -> bool:
        return self.triple.startswith(GPUS)

    @property
    def is_elf(self) -> bool:
        return not re.search("apple|darwin|windows|mingw|cygwin|uefi|wasm|aix|zos", self.triple)

    @property
    def is_optimised(self) -> bool:
        return self.matching(r"-O(\d|[gsz]|fast)?")[-1:] not in ([], ["-O0"])

    @property
    def llvm_version(self) -> int:
        """That of a front end, which names its folder of headers after it."""
        number = re.match(r"\d+", os.path.basename(self.value("-resource-dir") or ""))
        version = int(number[0]) if number else NEWEST_VERSION
        if version < OLDEST_VERSION:
            raise AttributorError(
                f"{self.words[0]} is of LLVM {version}; use one of LLVM {OLDEST_VERSION} or newer"
            )
        return min(version, NEWEST_VERSION)

    def matching(self, *patterns: str) -> list[str]:
        return list(filter(re.compile("|".join(patterns)).fullmatch, self.words[1:]))

    def has(self, *patterns: str) -> bool:
        return bool(self.matching(*patterns))

    def mentions(self, path: str) -> bool:
        """Whether a file is among its words, or in one, as in `--input=FILE`."""
        return any(path in word for word in self.words[1:])

    def value(self, flag: str) -> str | None:
        """The word after the last use of a flag."""
        return dict(pairwise(self.words)).get(flag)

    def without(self, *patterns: str) -> Step:
        """Without the words that match. A pattern that ends in a space takes the next word too."""
        alone = re.compile("|".join(patterns)).fullmatch
        kept, words = [self.words[0]], iter(self.words[1:])
        for word in words:
            if word + " " in patterns:
                next(words, None)
            elif not alone(word):
                kept.append(word)
        return Step(tuple(kept))

    def adding(self, *words: str) -> Step:
        """With more flags, which overrule those that it has."""
        at = len(self.words) - (3 if self.is_front_end else 0)  # before `-x LANGUAGE FILE`
        return Step((*self.words[:at], *words, *self.words[at:]))

    def writing(self, path: str, action: str | None = None) -> Step:
        """With another output. It keeps its place, where the linker wrapper adds an input."""
        words = self.words
        step = Step((words[0], *(path if flag == "-o" else word for flag, word in pairwise(words))))
        step = step if "-o" in words else step.adding("-o", path)
        return step.without(*_CODE_ACTIONS).adding(action) if action else step

    def reading_ir(self, path: str) -> Step:
        return Step((*self.words[:-3], "-x", "ir", path))


class Listing(NamedTuple):
    """What the driver would do. It has no steps if the driver refuses the command."""

    steps: list[Step]
    said: str  # what it would say itself
    is_gcc: bool = False

    def producer(self, path: str) -> Step | None:
        return next((step for step in self.steps if step.output == path != "-"), None)

    def product(self, step: Step, scratch: str) -> str:
        """The first file from this step on that outlasts the command."""
        outputs = (each.output for each in self.steps[self.steps.index(step) :])
        return next((each for each in outputs if each and scratch not in each), "")

    def origin(self, step: Step) -> Step:
        """The front end that reads the source, where several hand one file on."""
        earlier = self.producer(step.input)
        is_handed_on = earlier is not None and earlier is not step and earlier.is_front_end
        return self.origin(earlier) if earlier and is_handed_on else step

    def first_source(self, step: Step) -> Step | None:
        """The front end of the first source whose code reaches a step."""
        if step.is_front_end:
            return self.origin(step)
        earlier = self.steps[: self.steps.index(step)]
        feeding = (each for each in earlier if each.output and step.mentions(each.output))
        return next(filter(None, map(self.first_source, feeding)), None)

    def compilations(self) -> list[Step]:
        """For each source and target, the last step that has it as IR."""
        making_code = [step for step in self.steps if step.action]
        return [
            step
            for step in making_code
            if not any(later.input == step.output != "-" for later in making_code if later != step)
        ]


def list_steps(
    command: Sequence[str], scratch: str, *flags: str, directory: str | None = None
) -> Listing:
    """Ask the driver, with more flags if given. Its temporary files will be in `scratch`."""
    # Not first, in case of `ccache clang`, and not last, where it might be taken for a value.
    at = next((n for n, word in enumerate(command) if n and word[:1] in "-@"), len(command))
    words = [*command[:at], "-###", *flags, *command[at:]]
    outcome = _ask(words, {**os.environ, "TMPDIR": scratch}, directory)
    text = os.fsdecode(outcome.said)
    steps = [Step(_words_of(line)) for line in _STEP.findall(text)]
    said = _STEP.sub("", text)
    if outcome.status or re.search(r"^\S+ (\x1b\S+)?error: ", said, re.MULTILINE):
        steps = []
    for script in (word for step in steps for word in step.matching(r".*\.mcin")):
        if not flags:
            return list_steps(command, scratch, "-fhip-dump-offload-linker-script")
        said = _restore_hip_script(script, said)
    if "-v" not in command:
        said = _BANNER.sub("", said)
    return Listing(steps, said, _GCC_FRONT_END.search(text) is not None)


def _words_of(line: str) -> tuple[str, ...]:
    words = re.findall(_WORD, line, re.DOTALL)
    return tuple(re.sub(r"\\(.)", r"\1", word[2:-1], flags=re.DOTALL) for word in words)


def _ask(words: list[str], environment: dict[str, str], directory: str | None) -> Outcome:
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "cwd": directory}
    if directory is None and os.isatty(2):
        return _ask_on_a_terminal(words, env=environment, **options)
    return run(words, capture=True, env=environment, **options)


def _ask_on_a_terminal(words: list[str], **options: object) -> Outcome:
    """The driver turns colours on for its steps only if its own standard error is a terminal."""
    import pty
    import threading
    import tty

    def drain() -> None:
        try:
            while chunk := os.read(ours, 1 << 16):
                said.extend(chunk)
        except OSError:  # this is how Linux tells that the other end is closed
            pass

    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    said = bytearray()
    reader = threading.Thread(target=drain)
    reader.start()
    try:
        status = run(words, capture=False, stderr=theirs, **options).status
    finally:
        os.close(theirs)
        reader.join()
        os.close(ours)
    return Outcome(status, bytes(said))


def _restore_hip_script(path: str, said: str) -> str:
    """For `-fgpu-rdc` the driver itself writes the input of a step, and removes it as it ends."""
    script = _HIP_SCRIPT.search(said)
    if script is None:
        return said
    with open(path, "wb") as stream:
        stream.write(os.fsencode(script[0]))
    return said[: script.start()] + said[script.end() :].lstrip("\n")
