"""argparse with LLVM's spellings: one dash or two, `=VALUE` or a separate value, `-switch=0`."""

from __future__ import annotations

import argparse
import functools
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from attributor._nearest import did_you_mean
from attributor.cli._invocation import invocation
from attributor.cli._streams import Finished, UsageError, complain, write_text
from attributor.passes import Option, PipelineError
from attributor.passes.registry import Registry

_HELP_WIDTH = 100


class Parser(argparse.ArgumentParser):
    """The arguments of one command. With a registry, it also takes the flags of every pass.

    Every command takes `--load`, whose files are run before any other flag is looked up.
    """

    def __init__(self, command: str, description: str, registry: Registry | None = None) -> None:
        super().__init__(
            prog=f"attributor {command}",
            description=description,
            epilog="`attributor list` shows the flags of each pass." if registry else None,
            formatter_class=functools.partial(argparse.HelpFormatter, width=_HELP_WIDTH),
            allow_abbrev=False,
        )
        self._registry = registry
        self._flags = {name: Option("help", bool, False, "") for name in ("h", "help")}
        self.flag(
            "load",
            "FILE.py",
            "use the attributes and passes of this file; may be repeated",
            action="append",
        )

    def flag(self, names: str, metavar: str, help: str, **details: Any) -> None:
        """Add a flag that takes a value. `names` is its name, or "short,long"."""
        self._add(names, str, metavar=metavar, help=help, **details)

    def switch(self, names: str, help: str) -> None:
        self._add(names, bool, action="store_true", help=help)

    def jobs(self, help: str, default: int | None = None) -> None:
        """Add `-j`, spelled as for make: `-j4`, `-j 4`, or alone for every core."""
        self.flag("j,jobs", "N", help, type=int, default=default)

    def read(self, words: Iterable[str]) -> argparse.Namespace:
        """Parse. The values of the passes' flags are in the result's `pass_options`."""
        flags: list[str] = []
        operands: list[str] = []
        switches: dict[str, bool] = {}
        pass_options: dict[str, Any] = {}
        remaining = iter(self._prepared(list(words)))
        for word in remaining:
            if word == "--":
                operands += remaining
            elif word == "-" or not word.startswith("-"):
                operands.append(word)
            else:
                option, value = self._read_flag(word, remaining)
                if option.name not in self._flags:
                    earlier = pass_options.get(option.name, []) if option.type is list else None
                    pass_options[option.name] = earlier + value if earlier else value
                elif option.type is bool:
                    switches[option.name] = value
                elif value == "--":  # argparse would drop it
                    raise UsageError(f"{word} needs a value")
                else:
                    flags.append(f"{_dashed(option.name)}={value}")
        flags += [_dashed(name) for name, is_on in switches.items() if is_on]
        arguments = self.parse_args([*flags, "--", *operands] if operands else flags)
        arguments.pass_options = pass_options
        invocation().times_passes = getattr(arguments, "time_passes", False)
        invocation().keeps_statistics = getattr(arguments, "stats", False)
        return arguments

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise Finished

    def print_help(self, file: object = None) -> None:
        write_text(self.format_help())

    def _prepared(self, words: list[str]) -> list[str]:
        """Load the plug-ins, and give each `-j` its number."""
        at = 0
        while at < len(words) and words[at] != "--":
            written, equals, value = words[at].partition("=")
            name = written.removeprefix("-").removeprefix("-") if written.startswith("-") else ""
            option = self._flags.get(name)
            if "j" in self._flags and name[:1] == "j" and name[1:].isdecimal() and not equals:
                words[at] = f"-j={name[1:]}"
            elif option and option.type is not bool and not equals:
                value = "".join(words[at + 1 : at + 2])
                if option.name == "jobs" and not re.fullmatch(r"-?\d+", value):
                    words[at] = f"-j={cores()}"
                else:
                    at += 1
            if name == "load" and value:
                invocation().files.load(value, functools.partial(complain, "warning"))
            at += 1
        return words

    def _add(self, names: str, kind: type[Any], **details: Any) -> None:
        spellings = names.split(",")
        self.add_argument(*map(_dashed, spellings), **details)
        self._flags |= dict.fromkeys(spellings, Option(spellings[-1], kind, None, ""))

    def _read_flag(self, word: str, remaining: Iterator[str]) -> tuple[Option, Any]:
        written, equals, attached = word.partition("=")
        option = self._find(written)
        value = attached if equals else "true" if option.type is bool else next(remaining, None)
        if value is None:
            raise UsageError(f"{written} needs a value")
        try:
            return option, option.convert(value)
        except PipelineError as error:
            raise UsageError(str(error)) from None

    def _find(self, written: str) -> Option:
        name = written.removeprefix("-").removeprefix("-")
        option = self._flags.get(name) or (self._registry and self._registry.find_option(name))
        if option:
            return option
        names = list(self._flags)
        if self._registry:
            if name in (step.name for step in self._registry.passes()):
                raise UsageError(f"'{name}' is a pass, not a flag: write -passes={name}")
            names += [option.name for option in self._registry.options()]
        dashes = written.removesuffix(name)
        hint = did_you_mean(name, names, f"see `{self.prog} --help`", prefix=dashes)
        raise UsageError(f"there is no flag '{written}'{hint}")


def cores() -> int:
    """Those that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _dashed(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name}"
