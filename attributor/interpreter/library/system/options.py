"""Bodies for `getopt` and `getopt_long`. As in glibc, options may follow the operands."""

from __future__ import annotations

from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from attrs import define

from attributor import ir

from ...values import NULL, Byte, Pointer, Value
from ..prototypes import Library
from ..support import INT, POINTER, c_int, c_pointer, cells_of, once, static, store_if_asked
from .process import has_variable
from .streams import standard

if TYPE_CHECKING:
    from ...machine.api import Machine

_END, _OPERAND, _UNKNOWN, _MISSING = -1, 1, ord("?"), ord(":")
_NO_ARGUMENT, _REQUIRED = 0, 1
_LONG_OPTION = ir.StructType([POINTER, INT, POINTER, INT])
_VARIABLES: dict[str, tuple[ir.Type, Value]] = {
    "optarg": (POINTER, NULL),
    "optind": (INT, 1),
    "opterr": (INT, 1),
    "optopt": (INT, _UNKNOWN),
}

OPTIONS = Library()


def _first_contents(name: str, machine: Machine) -> list[Byte]:
    return cells_of(machine, *_VARIABLES[name])


def _variable(machine: Machine, name: str) -> Pointer:
    """The library has the variable even if the module does not declare it."""
    symbol = machine.module.symbol(name)
    if isinstance(symbol, ir.GlobalVariable) and not symbol.is_local:
        return machine.address_of(symbol)
    return static(machine, name, partial(_first_contents, name, machine))


class _LongOption(NamedTuple):
    row: int
    name: bytes
    argument: int
    flag: Pointer
    value: int


def _long_options(machine: Machine, table: Pointer) -> list[_LongOption]:
    options, size = [], machine.data_layout.alloc_size(_LONG_OPTION) or 0
    for row in count():
        name, argument, flag, value = machine.load(_LONG_OPTION, table + row * size)
        if name == NULL:
            break
        numbers = c_int(machine, argument), c_int(machine, value)
        options.append(_LongOption(row, machine.read_string(name), numbers[0], flag, numbers[1]))
    return options


@define
class _Progress:
    """What lasts from one call to the next, besides `optind`."""

    operands: range = range(1, 1)  # those that were passed over
    letters: Pointer | None = None  # the rest of a word such as "-abc"


class _Scan:
    """One call. `index` stands for `optind`, and `argument` for `optarg`."""

    def __init__(self, machine: Machine, size: int, vector: Pointer, template: bytes) -> None:
        self.machine, self.size, self.vector = machine, size, vector
        self.order = template[:1] if template[:1] in b"+-" else b""
        self.template = template[len(self.order) :]
        if not self.order and has_variable(machine, b"POSIXLY_CORRECT"):
            self.order = b"+"
        self.index = c_int(machine, machine.load(INT, _variable(machine, "optind")))
        if not self.index:
            self.index, machine.state["getopt"] = 1, _Progress()
        self.progress = once(machine, "getopt", _Progress)
        self.argument = NULL

    def next_option(self, table: Pointer, row: Value) -> int:
        if self.progress.letters is not None:
            return self._short(self.progress.letters)
        self._pass_operands()
        if self.index < self.size and self._text(self.index) == b"--":
            self.index += 1
            self._move_operands_up()
            self.index = self.size
        if self.index >= self.size:
            self.index = self.progress.operands.start
            return _END
        if not self._is_option(self.index):
            if self.order == b"+":
                return _END
            self.argument = self._take_word()
            return _OPERAND
        if not table.is_null and self._text(self.index).startswith(b"--"):
            return self._long(self._take_word() + 2, _long_options(self.machine, table), row)
        return self._short(self._word(self.index) + 1)

    def _place(self, index: int) -> Pointer:
        return self.vector + index * (self.machine.data_layout.pointer_bits() // 8)

    def _word(self, index: int) -> Pointer:
        return c_pointer(self.machine, self.machine.load(POINTER, self._place(index)))

    def _text(self, index: int) -> bytes:
        return self.machine.read_string(self._word(index))

    def _take_word(self) -> Pointer:
        self.index += 1
        return self._word(self.index - 1)

    def _is_option(self, index: int) -> bool:
        return (text := self._text(index)).startswith(b"-") and text != b"-"

    def _move_operands_up(self) -> None:
        """Put them behind the options that were read since. The program may have moved `optind`."""
        passed = self.progress.operands
        passed = range(min(passed.start, self.index), min(passed.stop, self.index))
        if passed and passed.stop < self.index:
            words = [self._word(each) for each in (*range(passed.stop, self.index), *passed)]
            for index, word in enumerate(words, passed.start):
                self.machine.store(POINTER, word, self._place(index))
        self.progress.operands = range(self.index - len(passed), self.index)

    def _pass_operands(self) -> None:
        self._move_operands_up()
        while not self.order and self.index < self.size and not self._is_option(self.index):
            self.index += 1
        self.progress.operands = range(self.progress.operands.start, self.index)

    def _short(self, letters: Pointer) -> int:
        text = self.machine.read_string(letters)
        letter, is_last = text[:1], len(text) == 1
        at = -1 if letter in b":;" else self.template.find(letter)
        colons = self.template[at + 1 : at + 3] if at >= 0 else b""
        is_done = is_last or colons.startswith(b":")
        self.progress.letters, self.index = None if is_done else letters + 1, self.index + is_done
        if at < 0:
            return self._refuse(b"invalid option -- '%s'" % letter, text[0])
        if is_done and not is_last:
            self.argument = letters + 1
        elif colons.startswith(b":") and colons != b"::":
            if self.index >= self.size:
                return self._lack(b"option requires an argument -- '%s'" % letter, text[0])
            self.argument = self._take_word()
        return text[0]

    def _long(self, word: Pointer, options: list[_LongOption], row: Value) -> int:
        name, equals, _ = (text := self.machine.read_string(word)).partition(b"=")
        fitting = [each for each in options if each.name == name]
        fitting = fitting[:1] or [each for each in options if each.name.startswith(name)]
        if not fitting:
            return self._refuse(b"unrecognized option '--%s'" % text, 0)
        option = fitting[0]
        if rivals := [each for each in fitting if each[2:] != option[2:]]:
            listed = b"".join(b" '--%s'" % each.name for each in (option, *rivals))
            return self._refuse(b"option '--%s' is ambiguous; possibilities:%s" % (text, listed), 0)
        subject = b"option '--%s' " % option.name
        if equals and option.argument == _NO_ARGUMENT:
            return self._refuse(subject + b"doesn't allow an argument", option.value)
        if equals:
            self.argument = word + (len(name) + 1)
        elif option.argument == _REQUIRED:
            if self.index >= self.size:
                return self._lack(subject + b"requires an argument", option.value)
            self.argument = self._take_word()
        store_if_asked(self.machine, INT, option.row, row)
        store_if_asked(self.machine, INT, option.value, option.flag)
        return option.value if option.flag.is_null else 0

    def _refuse(self, complaint: bytes, option: int) -> int:
        machine = self.machine
        machine.store(INT, option, _variable(machine, "optopt"))
        if machine.load(INT, _variable(machine, "opterr")) and not self.template.startswith(b":"):
            standard(machine, "stderr").write(b"%s: %s\n" % (self._text(0), complaint))
        return _UNKNOWN

    def _lack(self, complaint: bytes, option: int) -> int:
        self._refuse(complaint, option)
        return _MISSING if self.template.startswith(b":") else _UNKNOWN


@OPTIONS.define("getopt", "int(int, ptr, ptr)")
@OPTIONS.define("getopt_long", "int(int, ptr, ptr, ptr, ptr)")
def _get_option(
    machine: Machine,
    size: Value,
    vector: Value,
    template: Value,
    table: Value = NULL,
    row: Value = NULL,
    *,
    order: bytes = b"",
) -> int:
    machine.touch_inaccessible()
    text = machine.read_string(template)
    text = text if text.startswith((b"+", b"-")) else order + text
    scan = _Scan(machine, c_int(machine, size), c_pointer(machine, vector), text)
    option = scan.next_option(c_pointer(machine, table), row)
    if scan.progress.letters is not None:
        machine.capture(scan.progress.letters)
    machine.store(INT, scan.index, _variable(machine, "optind"))
    machine.store(POINTER, scan.argument, _variable(machine, "optarg"))
    return option


OPTIONS.add("__posix_getopt", "int(int, ptr, ptr)", partial(_get_option, order=b"+"))
OPTIONS.variables |= {name: partial(_first_contents, name) for name in _VARIABLES}
