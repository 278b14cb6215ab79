"""The user's functions that a rule is made of, with their source, and running changed copies."""

from __future__ import annotations

import ast
import gc
import linecache
import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import attrs

from attributor.engine import Attribute

FunctionNode = ast.FunctionDef | ast.Lambda

# The framework calls these without the user's code naming them.
_CALLED_FOR_THE_USER = frozenset({"meet", "join", "best", "worst"})
_NO_PART_OF_A_RULE = frozenset({
    "describe", "part", "__init__", "__new__", "__repr__", "__str__", "__format__", "__eq__",
    "__ne__", "__hash__", "__getstate__", "__setstate__",
})  # fmt: skip


class Line(NamedTuple):
    """A line of the user's code."""

    path: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"

    @property
    def place(self) -> str:
        path = Path(self.path)
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return f"{shown}:{self.number}"


@attrs.frozen(eq=False)
class Definition:
    """One `def` or `lambda`, and the functions that were made from it."""

    code: CodeType
    functions: list[FunctionType]
    node: FunctionNode
    class_name: str | None
    source: list[str]

    def line(self, number: int) -> Line:
        return Line(self.code.co_filename, number, self.source[number - 1].strip())

    def body(self) -> list[ast.stmt]:
        """A copy that is free to be changed."""
        body = deepcopy(self.node.body)
        return body if isinstance(body, list) else [ast.copy_location(ast.Return(body), body)]

    def compiled(self, body: list[ast.stmt]) -> CodeType:
        """Code with this body, which can stand in for the functions' own."""
        free = list(self.code.co_freevars)
        # The outer scopes give it the same free variables, and mangle private names alike. The
        # underscores keep the class from hiding the real one, and mangling ignores them.
        text = f"def outer({', '.join(free)}):\n"
        text += f" class ___{self.class_name}:\n" if self.class_name else " if True:\n"
        text += f"  def changed_copy(): {'nonlocal ' + ', '.join(free) if free else 'pass'}"
        tree = ast.increment_lineno(ast.parse(text), self.node.lineno - 1)
        *_, copy = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef))
        copy.args = self.node.args
        copy.body += body
        code = compile(ast.fix_missing_locations(tree), self.code.co_filename, "exec")
        found = next(each for each in codes_in(code) if each.co_name == copy.name)
        return found.replace(co_name=self.code.co_name, co_qualname=self.code.co_qualname)


class RuleCode:
    """What some attributes run of the user's own code: rules, lattices, and their helpers.

    That leaves out this package, other installed ones, and functions whose source is not at hand.
    """

    def __init__(self, attributes: Iterable[Attribute[Any, Any]]) -> None:
        self._walk = _Walk(attributes)
        sources: dict[str, _Source] = {}
        self.definitions: list[Definition] = []
        for code, functions in self._walk.functions.items():
            if code.co_filename not in sources:
                sources[code.co_filename] = _Source(functions[0])
            if definition := sources[code.co_filename].definition(code, functions):
                self.definitions.append(definition)
        self.definitions.sort(key=lambda d: (d.code.co_filename, d.node.lineno, d.node.col_offset))

    @property
    def lacks_source(self) -> bool:
        return bool(self._walk.functions) and not self.definitions

    @cached_property
    def constants(self) -> frozenset[str | int]:
        """The strings and integers in the code, and in the tables that it reads."""
        return frozenset(self._walk.constants)

    @contextmanager
    def running(self, changed: Mapping[Definition, CodeType]) -> Iterator[None]:
        """Let the functions run other code for a while, wherever they are called from."""
        before = {each: each.__code__ for d in changed for each in d.functions}
        try:
            self._install({each: code for d, code in changed.items() for each in d.functions})
            yield
        finally:
            self._install(before)

    def _install(self, codes: Mapping[FunctionType, CodeType]) -> None:
        for function, code in codes.items():
            function.__code__ = code
        for clear in self._walk.cache_clearers:
            clear()


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


class _Walk:
    """Follows references from the attributes, and from the user's functions the names they use."""

    def __init__(self, attributes: Iterable[Attribute[Any, Any]]) -> None:
        self.functions: dict[CodeType, list[FunctionType]] = defaultdict(list)
        self.constants: set[str | int] = set()
        self.cache_clearers: list[Callable[[], None]] = []
        self._names = set(_CALLED_FOR_THE_USER)
        self._namespaces: list[Mapping[str, Any]] = []
        self._packages: set[str] = set()
        seen: dict[int, object] = {}
        due: deque[tuple[object, bool]] = deque((each, False) for each in attributes)
        while due:
            thing, is_from_the_user = due.popleft()
            if id(thing) not in seen:
                seen[id(thing)] = thing
                if is_from_the_user and type(thing) in (str, int):
                    self.constants.add(thing)  # type: ignore[arg-type]
                is_own = isinstance(thing, FunctionType) and self._is_own_function(thing)
                is_own |= is_from_the_user and isinstance(
                    thing, tuple | list | dict | frozenset | set
                )
                due += [(each, is_own) for each in self._referents(thing)]
            if not due:
                due += [(each, True) for each in self._members() if id(each) not in seen]

    def _referents(self, thing: object) -> list[object]:
        match thing:
            case Attribute():
                return [thing.rule, thing.known, thing.widen, thing.lattice, thing.contributor]
            case FunctionType():
                return self._used_by(thing)
            case ModuleType() if self._is_own(thing):
                self._namespaces.append(vars(thing))
            case type() if self._is_own(sys.modules.get(thing.__module__)):
                self._namespaces.append(vars(thing))
                self._names.update(
                    n for base in thing.__mro__ if _is_ours(base) for n in vars(base)
                )
                return list(thing.__bases__)
            case dict():
                return [*thing, *thing.values()]
            case ModuleType() | type() | FrameType() | CodeType():
                pass
            case _ if not type(thing).__module__.startswith("attributor.ir."):
                if hasattr(type(thing), "cache_clear"):
                    self.cache_clearers.append(thing.cache_clear)  # type: ignore[attr-defined]
                    return [thing.__wrapped__]  # type: ignore[attr-defined]
                return [type(thing), *gc.get_referents(thing)]
        return []

    def _used_by(self, function: FunctionType) -> list[object]:
        used: list[object] = [*(function.__closure__ or ()), function.__defaults__]
        if self._is_own_function(function):
            self.functions[function.__code__].append(function)
            for code in codes_in(function.__code__):
                self._names.update(code.co_names)
                used += [*code.co_consts, *map(function.__globals__.get, code.co_names)]
        return used

    def _members(self) -> Iterator[object]:
        """What the code may use of the user's classes and modules."""
        for namespace in self._namespaces:
            any_name = "getattr" in self._names and "__name__" not in namespace
            for name, member in namespace.items():
                is_operator = name.startswith("__") and isinstance(member, FunctionType)
                is_named = name in self._names or (any_name and not name.startswith("__"))
                if (is_named or is_operator) and name not in _NO_PART_OF_A_RULE:
                    yield member

    def _is_own_function(self, function: FunctionType) -> bool:
        return self._is_own_namespace(function.__globals__)

    def _is_own(self, module: ModuleType | None) -> bool:
        # A file that was run, and not imported, leaves no module behind.
        return module is None or self._is_own_namespace(vars(module))

    def _is_own_namespace(self, names: Mapping[str, Any]) -> bool:
        package = str(names.get("__name__")).partition(".")[0]
        if package == "attributor" or package in sys.stdlib_module_names:
            return False
        is_installed = "-packages" + os.sep in str(names.get("__file__"))
        if is_installed and package not in self._packages and any(map(_is_ours, names.values())):
            self._packages.add(package)
        return not is_installed or package in self._packages


def _is_ours(thing: object) -> bool:
    if not isinstance(thing, ModuleType | type | FunctionType):
        return False
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    return str(name).partition(".")[0] == "attributor"


class _Source:
    """The text of the file that a function is from."""

    def __init__(self, function: FunctionType) -> None:
        path = function.__code__.co_filename
        linecache.checkcache(path)
        self._lines = linecache.getlines(path, function.__globals__)
        self._tree = ast.Module([], [])
        self._codes: set[CodeType] | None = None
        with suppress(SyntaxError, ValueError):
            self._tree = ast.parse("".join(self._lines))
            # A file may have been edited since it was run. Pytest changes the code of its own.
            if os.path.isfile(path) and "@pytest_ar" not in function.__globals__:
                self._codes = set(codes_in(compile(self._tree, path, "exec", dont_inherit=True)))

    def definition(self, code: CodeType, functions: list[FunctionType]) -> Definition | None:
        if self._codes is not None and code not in self._codes:
            return None
        found = [each for each in _function_nodes(self._tree, None) if _is_made_of(code, each[0])]
        return Definition(code, functions, *found[-1], self._lines) if found else None


def _function_nodes(
    node: ast.AST, class_name: str | None
) -> Iterator[tuple[FunctionNode, str | None]]:
    """Each with the class that it is in, outer ones first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FunctionNode):
            yield child, class_name
        yield from _function_nodes(child, child.name if type(child) is ast.ClassDef else class_name)


def _is_made_of(code: CodeType, node: FunctionNode) -> bool:
    if isinstance(node, ast.FunctionDef):
        first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        return (node.name, first) == (code.co_name, code.co_firstlineno)
    if ("<lambda>", node.lineno) != (code.co_name, code.co_firstlineno):
        return False
    body = node.body  # a line may have several lambdas
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    return all(
        start <= (line, column) <= end
        for line, _, column, end_column in code.co_positions()
        if line and column is not None and end_column
    )
