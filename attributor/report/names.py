"""What to call functions and positions in front of a person."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

import pycxxfilt

from attributor._printable import printable
from attributor.attributes import CallArgument, Result, describe, function_of
from attributor.ir import Argument, Block, Call, Function, Instruction, Module, VoidType

_KINDS = {
    Function: "function",
    Argument: "argument",
    Result: "result",
    CallArgument: "call argument",
    Instruction: "instruction",
    Block: "block",
}
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_RUST_PUNCTUATION = dict(
    zip(("SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"), "@*&<>(),", strict=True)
)
_RUST_ESCAPE = re.compile(
    rf"(?:\b_(?=\$))?\$(?:u([0-9a-f]{{2,4}})|({'|'.join(_RUST_PUNCTUATION)}))\$"
)


def demangled(name: str) -> str:
    try:
        # Without the check, the demangler would read the function `f` as the type `float`.
        plain = pycxxfilt.demangle(name) if name.startswith(("_Z", "__Z", "_R", "?")) else None
    except ValueError:
        return name
    if plain and _RUST_HASH.search(plain):  # rustc's older scheme, inside C++'s
        path = _RUST_HASH.sub("", plain).replace("..", "::")
        return _RUST_ESCAPE.sub(
            lambda found: chr(int(found[1], 16)) if found[1] else _RUST_PUNCTUATION[found[2]], path
        )
    return plain or name


def function_name(function: Function) -> str:
    """The demangled name. It is printable, so it cannot start a new line in a message."""
    return printable(demangled(function.name)) if function.name else function.reference


def _qualified_name(function: Function) -> str:
    """The demangled name up to its parameter list."""
    name, depth = function_name(function), 0
    for index in range(name.rfind(")"), 0, -1):
        depth += (name[index] == ")") - (name[index] == "(")
        if not depth:
            return name[:index]
    return name


def _short_name(function: Function) -> str:
    """The last component, without template arguments or the return type that they bring."""
    name, removed = _qualified_name(function), 1
    while removed:
        name, removed = re.subn(r"<[^<>]*>", "", name)
    return re.split(r"::|(?<!operator) ", name)[-1]


_SPELLINGS: tuple[Callable[[Function], str | None], ...] = (
    function_name,
    _qualified_name,
    lambda function: function.source_name,
    _short_name,
)


def functions_named(module: Module, name: str) -> list[Function]:
    """The functions that a symbol, a demangled name or a source name stands for, in that order."""
    symbol = module.symbol(name) or module.symbol(name.removeprefix("@"))
    if isinstance(symbol, Function):
        return [symbol]
    for spelling in _SPELLINGS:
        if found := [function for function in module.functions if spelling(function) == name]:
            return found
    return []


def known_names(module: Module) -> Iterator[str]:
    """The names to offer for a mistyped one."""
    for function in module.functions:
        yield from (printable(function.name), _qualified_name(function), _short_name(function))


def kind_of(position: object) -> str:
    """What the stored formats call this kind of position."""
    return next((name for kind, name in _KINDS.items() if isinstance(position, kind)), "other")


def local_name(position: object) -> str:
    """A position's name inside its function."""
    match position:
        case Function():
            return "function"
        case Result():
            return "result"
        case Argument():
            return position.reference
        case Block():
            return f"block {position.reference}"
        case CallArgument():
            return f"argument {position.index} of {local_name(position.call)}"
        case Instruction() if not isinstance(position.type, VoidType):
            return position.reference
        case Instruction():
            line = f" on IR line {position.ir_line}" if position.ir_line else ""
            callee = position.callee if isinstance(position, Call) else None
            target = f" of {function_name(callee)}" if isinstance(callee, Function) else ""
            return f"the {position.opcode}{target}{line}"
    return with_demangled_symbols(describe(position))


def full_name(position: object) -> str:
    if isinstance(position, Function):
        return function_name(position)
    if isinstance(position, Result):
        return f"the result of {function_name(position.function)}"
    if kind_of(position) != "other" and (function := function_of(position)):
        return f"{local_name(position)} in {function_name(function)}"
    return with_demangled_symbols(describe(position))


def with_demangled_symbols(text: str) -> str:
    """A rule's words, with each mangled symbol in them made readable."""

    def readable(found: re.Match[str]) -> str:
        symbol = found[1] or found[2]
        plain = demangled(symbol)
        return found[0] if plain == symbol else plain

    return re.sub(r'@"([^"]+)"|@?(?<![\w$])(_[ZR][\w$]+(?:\.+[\w$]+)*)', readable, text)


def readable(text: str) -> str:
    """A rule's words, demangled and safe to show."""
    return printable(with_demangled_symbols(text))


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "..."


def counted(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'s' * (number > 1)}"
