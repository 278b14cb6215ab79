"""The sources of a project, and how each is compiled."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from attributor._output import failing_to
from attributor.driver.steps import Listing, Step, list_steps
from attributor.errors import AttributorError
from attributor.ir.target.dialect import NEWEST_VERSION, OLDEST_VERSION

DATABASE = "compile_commands.json"

_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
_REFUSED_FLAG = re.compile(r"error: (?:unknown argument:?|unsupported option) '([^']+)'")


class Source(NamedTuple):
    """A file, with the compiler's command for it or with its front end's step."""

    directory: str
    file: str
    output: str
    command: tuple[str, ...] | Step

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.directory, self.file))

    def front_end(self, scratch: str, compiler: str | None) -> Step | None:
        """The step that reads it for the host, or None if it has no IR, as assembly has none."""
        if not os.path.isfile(self.path):
            raise AttributorError(
                f"{self.path}: error: there is no such file; if the build generates it, build first"
            )
        if isinstance(self.command, Step):
            return self.command
        listing = self._listing(_with_llvm(list(self.command), compiler), scratch)
        for step in map(listing.origin, listing.compilations()):
            file = os.path.join(self.directory, step.input)
            if not step.is_for_a_gpu and os.path.realpath(file) == os.path.realpath(self.path):
                return step
        return None

    def _listing(self, command: list[str], scratch: str) -> Listing:
        """The steps, without the flags that only the project's own compiler knows."""
        while True:
            listing = list_steps(command, scratch, "-w", directory=self.directory)
            if listing.steps:
                return listing
            refused = set(_REFUSED_FLAG.findall(listing.said)).intersection(command)
            if not refused:
                raise AttributorError(
                    f"{self.path}: error: {command[0]} refuses its command:\n{listing.said.strip()}"
                )
            command = [word for word in command if word not in refused]


def read_database(path: str) -> list[Source]:
    with failing_to("read", path):
        data = Path(path).read_bytes()
    try:
        entries = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except json.JSONDecodeError as error:
        raise AttributorError(
            f"{path}:{error.lineno}:{error.colno}: error: this is not JSON: {error.msg}"
        ) from None
    if not isinstance(entries, list) or not entries:
        raise AttributorError(f"{path}: error: expected a list of one or more compile commands")
    return [_source(entry, path, number) for number, entry in enumerate(entries, 1)]


def _source(entry: Any, path: str, number: int) -> Source:
    try:
        words = entry.get("arguments") or shlex.split(entry["command"])
        fields = [entry["directory"], entry["file"], entry.get("output", ""), words[0], *words]
        if isinstance(words, list) and all(isinstance(each, str) for each in fields):
            directory = os.path.join(os.path.dirname(os.path.abspath(path)), entry["directory"])
            output = entry.get("output") or Step(tuple(words)).value("-o") or ""
            return Source(directory, entry["file"], output, tuple(words))
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    raise AttributorError(
        f'{path}: error: entry {number} needs a "directory", a "file", and "arguments" or a'
        ' well-formed "command"'
    )


def is_llvm_compiler(word: str) -> bool:
    name = os.path.basename(os.path.realpath(shutil.which(word) or word))
    pattern = r"(.*-)?(amd)?(clang|flang)(\+\+|-new)?(-[\d.]+)?"
    return any(re.fullmatch(pattern, each) for each in (name, os.path.basename(word)))


def _with_llvm(command: list[str], compiler: str | None) -> list[str]:
    """The command without its launchers, and with clang or flang in place of another compiler."""
    if os.path.basename(command[0]) == "attributor":
        at = next((n for n, word in enumerate(command) if n > 1 and is_llvm_compiler(word)), 0)
        command = command[at:]
    while len(command) > 1 and os.path.basename(command[0]) in _LAUNCHERS:
        command = command[1:]
    name = os.path.basename(command[0])
    if re.search("fortran|flang", name):
        return command if is_llvm_compiler(command[0]) else [_newest("flang"), *command[1:]]
    if compiler is None and is_llvm_compiler(command[0]):
        return command
    mode = ["--driver-mode=g++"] if "++" in name else []
    return [compiler or _newest("clang"), *mode, *command[1:]]


def _newest(compiler: str) -> str:
    versions = range(NEWEST_VERSION, OLDEST_VERSION - 1, -1)
    for name in [*(f"{compiler}-{version}" for version in versions), compiler]:
        if shutil.which(name):
            return name
    raise AttributorError(f"the project's compiler makes no LLVM IR, and PATH has no {compiler}")
