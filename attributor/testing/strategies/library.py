"""The library functions that a user has generated programs call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from attributor import ir
from attributor._arguments import each_of, expect
from attributor.errors import AttributorError
from attributor.interpreter import NULL, External, Run, Value

Operand: TypeAlias = int | bytes | str

_PLAIN = (ir.IntType, ir.FloatType, ir.VoidType)


class LibraryFunction:
    """A function that generated programs call, such as a source, a sink or an allocator.

    declaration  as in IR, with any attributes: `"ptr @getenv(ptr)"`.
    body         `body(machine, *arguments)`, as for an external of the interpreter. Without one,
                 it has the interpreter's own, or else a hostile one.
    arguments    by index, the one thing or a list of those that a call may pass: a number, the
                 `bytes` of a constant string, or `"@name"` for a result of that library function.
                 Any other integer may be anything, and any other pointer points to eight bytes.
    may_be_null  programs test its result before they use it.
    is_handle    programs never access its result. Any other pointer that it returns must be
                 aligned to four bytes, and point to eight that may be read and written.
    """

    def __init__(
        self,
        declaration: str,
        body: External | None = None,
        *,
        arguments: Mapping[int, Operand | Sequence[Operand]] | None = None,
        may_be_null: bool = False,
        is_handle: bool = False,
    ) -> None:
        expect(declaration, str, "the declaration")
        self.declaration = "declare " + declaration.strip().removeprefix("declare ")
        self.function = _declared(self.declaration)
        self.name, self.body = self.function.name, body
        self.may_be_null, self.is_handle = may_be_null, is_handle
        if body is not None:
            expect(body, Callable, f"the body of @{self.name}")
        if (may_be_null or is_handle) and not isinstance(self.function.return_type, ir.PointerType):
            raise AttributorError(f"@{self.name} returns no pointer, to be null or a handle")
        expect(arguments or {}, Mapping, f"the arguments of @{self.name}")
        self.arguments = {n: self._choices(n, each) for n, each in (arguments or {}).items()}

    def _choices(self, index: int, given: Operand | Sequence[Operand]) -> tuple[Operand, ...]:
        parameters = self.function.arguments
        if index not in range(len(parameters)):
            raise AttributorError(f"@{self.name} has no argument {index!r}")
        choices = tuple(given) if isinstance(given, list | tuple | range) else (given,)
        is_pointer = isinstance(parameters[index].type, ir.PointerType)
        for each in choices or (None,):
            is_result = isinstance(each, str) and each.startswith("@")
            is_constant = isinstance(each, bytes) or each == 0 if is_pointer else type(each) is int
            if not (is_result or is_constant):
                constants = "bytes, 0 for null" if is_pointer else "a number"
                raise AttributorError(
                    f"argument {index} of @{self.name} cannot be {each!r}; give {constants},"
                    ' or "@name" for the result of a library function'
                )
        return choices  # type: ignore[return-value]

    def __repr__(self) -> str:
        return f"<library function @{self.name}>"


def _declared(declaration: str) -> ir.Function:
    try:
        ir.verify(module := ir.parse_module(declaration))
    except ir.IRError as error:
        raise AttributorError(f"a library function's declaration is not valid: {error}") from None
    function, *others = module.functions
    if others or not function.name.isidentifier():
        raise AttributorError(f"`{declaration}` must declare one function, with a plain name")
    for type in (function.return_type, *function.function_type.parameters):
        if not (isinstance(type, _PLAIN) or type is ir.PointerType()):
            raise AttributorError(f"generated programs cannot pass the {type} of @{function.name}")
    return function


def is_called_as_stated(function: LibraryFunction, run: Run) -> bool:
    """Whether each call in a run got what the function's `arguments` allow. Any string will do."""

    def fits(value: Value, choice: Operand, type: ir.Type) -> bool:
        if isinstance(choice, str):
            return any(call.result == value for call in run.calls_of(choice[1:]))
        if isinstance(choice, bytes):
            return bool(value != NULL)
        if isinstance(type, ir.IntType):
            return bool(value == choice % (1 << type.bits))
        return bool(value == (NULL if isinstance(type, ir.PointerType) else choice))

    types = function.function.function_type.parameters
    return all(
        any(fits(value, each, type) for each in function.arguments[index])
        for call in run.calls_of(function.name)
        for index, (value, type) in enumerate(zip(call.passed, types, strict=False))
        if index in function.arguments
    )


Library: TypeAlias = tuple[LibraryFunction, ...]


def checked_library(functions: Iterable[LibraryFunction]) -> Library:
    """Each once, if all that they need of each other can be had. A later name hides an earlier."""
    library = {each.name: each for each in each_of(functions, LibraryFunction, "the library")}
    for each in library.values():
        for index, choices in each.arguments.items():
            wanted = each.function.arguments[index].type
            for name in (choice for choice in choices if isinstance(choice, str)):
                result = library[name[1:]].function.return_type if name[1:] in library else None
                if result is not wanted or isinstance(wanted, ir.FloatType):
                    raise AttributorError(
                        f"argument {index} of @{each.name} is a result of {name}, but the library"
                        f" has no such function that returns {wanted}"
                    )
    _check_callable(library)
    return tuple(library.values())


def _check_callable(library: Mapping[str, LibraryFunction]) -> None:
    waiting = {f"@{name}": each for name, each in library.items()}
    while waiting:
        stuck = {
            name: each
            for name, each in waiting.items()
            if any(waiting.keys() >= set(choices) for choices in each.arguments.values())
        }
        if stuck == waiting:
            raise AttributorError(f"{min(stuck)} can never be called: it needs its own result")
        waiting = stuck
