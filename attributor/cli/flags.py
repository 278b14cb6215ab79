"""Flags with LLVM's spellings: one dash or two, `=VALUE` or a separate value, `-switch=0`."""

from __future__ import annotations

import os
import re
from argparse import Action, ArgumentParser, HelpFormatter, Namespace
from collections import deque
from collections.abc import Iterable
from functools import partial
from typing import Any, NoReturn

from attributor._nearest import did_you_mean
from attributor.cli.invocation import invocation
from attributor.cli.streams import Finished, UsageError, complain, write_output
from attributor.passes import Option, PipelineError

_HELP_WIDTH = 100


class Parser(ArgumentParser):
    """The arguments of one command. If it `runs_passes`, it also takes the flags of every pass.

    argparse cannot read LLVM's spellings, so it only places the operands and writes the help.
    """

    def __init__(self, command: str, description: str, *, runs_passes: bool = False) -> None:
        super().__init__(
            prog=f"attributor {command}",
            description=description,
            epilog="`attributor list` shows the flags of each pass." if runs_passes else None,
            formatter_class=partial(HelpFormatter, width=_HELP_WIDTH),
            add_help=False,
        )
        self._registry = invocation().registry if runs_passes else None
        self._flags: dict[str, Action] = {}
        self.switch("h,help", "show this help message and exit")
        self.flag("load", "FILE.py", "use the attributes and passes of this file; may be repeated")

    def flag(self, names: str, metavar: str, help: str, **details: Any) -> None:
        """Add a flag that takes a value. `names` is its name, or "short,long"."""
        self._add(names, metavar=metavar, help=help, **details)

    def switch(self, names: str, help: str) -> None:
        self._add(names, action="store_true", help=help)

    def jobs(self, help: str, default: int | None = None) -> None:
        """Add `-j`, spelled as for make: `-j4`, `-j 4`, or alone for every core."""
        self.flag("j,jobs", "N", help, type=int, default=default)

    def read(self, words: Iterable[str], *, stops_at_operand: bool = False) -> Namespace:
        """Parse the words. The values of the passes' flags are in the result's `pass_options`.

        Those flags are looked up last, because a `--load` that follows one may declare it.
        If it `stops_at_operand`, the first operand and all that follows are another program's.
        """
        arguments, remaining, others = Namespace(), deque(words), deque[str]()
        while remaining and (word := remaining.popleft()) != "--":
            if "j" in self._flags and re.fullmatch(r"--?j\d+", word):
                word = word.replace("j", "j=")
            if flag := self._flags.get(_name_in(word)):
                self._take(flag, word, remaining, arguments)
            elif stops_at_operand and not word.startswith("-"):
                remaining.appendleft(word)
                break
            else:
                others.append(word)
        operands, arguments.pass_options = self._take_pass_flags(others)
        operands += remaining
        if stops_at_operand:  # argparse would drop a `--` among them
            arguments.command, operands = operands, []
        self.parse_args(["--", *operands] if operands else [], arguments)
        invocation().times_passes = getattr(arguments, "time_passes", False)
        invocation().keeps_statistics = getattr(arguments, "stats", False)
        return arguments

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def _add(self, names: str, **details: Any) -> None:
        spellings = names.split(",")
        dashed = [f"-{name}" if len(name) == 1 else f"--{name}" for name in spellings]
        self._flags |= dict.fromkeys(spellings, self.add_argument(*dashed, **details))

    def _take(self, flag: Action, word: str, following: deque[str], arguments: Namespace) -> None:
        if flag.dest == "help":
            write_output(self.format_help())
            raise Finished
        if flag.dest == "jobs" and "=" not in word:
            if not following or not re.fullmatch(r"-?\d+", following[0]):
                following.appendleft(str(cores()))
        is_switch = flag.nargs == 0
        value = _value(
            Option(_name_in(word), bool if is_switch else str, None, ""), word, following
        )
        if is_switch:
            setattr(arguments, flag.dest, value)
        elif flag.dest == "load":
            invocation().files.load(value, partial(complain, "warning"))
        else:
            flag(self, arguments, self._converted(flag, value))

    def _converted(self, flag: Action, text: str) -> Any:
        name = "/".join(flag.option_strings)
        try:
            value = flag.type(text) if callable(flag.type) else text
        except ValueError:
            self.error(f"{name} takes {'an integer' if flag.type is int else 'a number'}: {text!r}")
        if flag.choices and value not in flag.choices:
            self.error(f"{name}: invalid choice: {value}")
        return value

    def _take_pass_flags(self, words: deque[str]) -> tuple[list[str], dict[str, Any]]:
        """The operands among the words, and the values of the flags. Lists add up."""
        operands: list[str] = []
        values: dict[str, Any] = {}
        while words:
            word = words.popleft()
            if word == "-" or not word.startswith("-"):
                operands.append(word)
            elif self._registry and (option := self._registry.find_option(_name_in(word))):
                value = _value(option, word, words)
                is_list = option.type is list
                values[option.name] = values.get(option.name, []) + value if is_list else value
            else:
                raise self._unknown(word.partition("=")[0])
        return operands, values

    def _unknown(self, written: str) -> UsageError:
        name, names = _name_in(written), list(self._flags)
        if self._registry:
            if name in (step.name for step in self._registry.passes()):
                return UsageError(f"'{name}' is a pass, not a flag: write -passes={name}")
            names += [option.name for option in self._registry.options()]
        dashes = written.removesuffix(name)
        hint = did_you_mean(name, names, f"see `{self.prog} --help`", prefix=dashes)
        return UsageError(f"there is no flag '{written}'{hint}")


def cores() -> int:
    """The number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _name_in(word: str) -> str:
    """The name of the flag that a word gives, or "" for an operand."""
    found = re.match(r"--?([^=]*)", word)
    return found[1] if found else ""


def _value(option: Option, word: str, following: deque[str]) -> Any:
    """A flag's value: what follows its `=`, or true for a switch, or else the next word."""
    _, equals, text = word.partition("=")
    if not equals:
        if option.type is bool:
            return True
        if not following:
            raise UsageError(f"{word} needs a value")
        text = following.popleft()
    try:
        return option.convert(text)
    except PipelineError as error:
        raise UsageError(str(error)) from None
