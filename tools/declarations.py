"""The public names as the source declares them, so that no version of Python words them anew."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from inspect import cleandoc
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
PACKAGES = ("attributor", "openmp_opt", "amdgpu")
_SHOWN_DUNDERS = re.compile("__(call|iter|len|contains|getitem|add|or|and|le|bool|enter)__")


class Declaration(NamedTuple):
    """`kind` is class, function, attribute, input or value.

    In a class it is constructor, method, field (an argument of the constructor too) or member.
    """

    name: str
    kind: str
    doc: str
    function: ast.FunctionDef | None = None
    type: str = ""
    bases: tuple[str, ...] = ()
    members: tuple[Declaration, ...] = ()


def public_modules() -> list[str]:
    """Those that have an `__all__`, and no underscore at the start of any part of their name."""
    every = (file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    files = (file for file in every if "\n__all__" in file.read_text(encoding="utf-8"))
    paths = (file.relative_to(ROOT).with_suffix("").parts for file in files)
    names = (parts[:-1] if parts[-1] == "__init__" else parts for parts in paths)
    public = (parts for parts in names if not any(part.startswith("_") for part in parts))
    return [".".join(parts) for parts in sorted(public, key=lambda p: (PACKAGES.index(p[0]), p))]


def declarations(module: str) -> list[Declaration]:
    loaded = import_module(module)
    return [_declared(module, name, getattr(loaded, name)) for name in loaded.__all__]


def _declared(module: str, name: str, value: object) -> Declaration:
    home, node, doc = _definition(module, name)
    kind = type(value).__name__.lower()
    if kind in ("attribute", "input"):
        function = node if isinstance(node, ast.FunctionDef) else None
        return Declaration(name, kind, doc or cleandoc(value.__doc__ or ""), function)
    if isinstance(node, ast.FunctionDef):
        return Declaration(name, "function", doc, _as_called(node))
    if not isinstance(node, ast.ClassDef):
        return Declaration(name, "value", doc)
    bases, members = _class_parts(module, home, node)
    return Declaration(name, "class", doc, None, "", bases, tuple(members.values()))


def _as_called(function: ast.FunctionDef) -> ast.FunctionDef:
    """Hypothesis's `composite` supplies the first argument, and gives a strategy."""
    if any("composite" in ast.unparse(each) for each in function.decorator_list):
        function = deepcopy(function)
        del function.args.args[0]
        function.returns = ast.Subscript(ast.Name("SearchStrategy"), function.returns)
    return function


@cache
def _source(module: str) -> tuple[str, list[ast.stmt]]:
    """The package that relative imports start from, and the statements."""
    path = ROOT.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    body = ast.parse(file.read_text(encoding="utf-8")).body
    return module if path.is_dir() else module.rpartition(".")[0], _flat(body)


def _flat(body: list[ast.stmt]) -> list[ast.stmt]:
    """What stands under `if TYPE_CHECKING` counts."""
    return [each for node in body for each in (node.body if isinstance(node, ast.If) else [node])]


def _definition(module: str, name: str) -> tuple[str, ast.stmt | None, str]:
    """Follows imports. The node is None for a name from outside the packages."""
    package, body = _source(module)
    for bound, node, doc in reversed(list(_bindings(body))):
        if bound == name:
            return module, node, doc
    for node in body:
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            source = resolve_name("." * node.level + (node.module or ""), package)
            if (alias.asname or alias.name) == name and source.startswith(PACKAGES):
                return _definition(source, alias.name)
    return module, None, ""


def _bindings(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt, str]]:
    """An assignment's docstring is the string that follows it."""
    for node, after in zip(body, [*body[1:], None], strict=False):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node, ast.get_docstring(node) or ""
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            text = getattr(after.value, "value", None) if isinstance(after, ast.Expr) else None
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for each in target.elts if isinstance(target, ast.Tuple) else [target]:
                    yield ast.unparse(each), node, cleandoc(text) if isinstance(text, str) else ""


def _class_parts(
    public: str, home: str, node: ast.ClassDef
) -> tuple[tuple[str, ...], dict[str, Declaration]]:
    """What a base that is not public declares counts as the class's own."""
    bases: list[str] = []
    members: dict[str, Declaration] = {}
    for base in (ast.unparse(each).partition("[")[0] for each in node.bases):
        base_home, base_node, _ = _definition(home, base)
        exported = (*import_module(public).__all__, "AttributorError")
        if isinstance(base_node, ast.ClassDef) and base not in exported:
            further, inherited = _class_parts(public, base_home, base_node)
            bases += further
            members |= inherited
        elif base != "Generic":
            bases.append(base)
    for member in _members(node, is_record="NamedTuple" in bases or bool(node.decorator_list)):
        members[member.name] = member
    return tuple(bases), members


def _members(node: ast.ClassDef, *, is_record: bool) -> Iterator[Declaration]:
    own = list(_bindings(_flat(node.body)))
    declared = {name for name, _, _ in own}
    for name, member, doc in own:
        if not isinstance(member, ast.FunctionDef):
            annotation = getattr(member, "annotation", None)
            type = ast.unparse(annotation) if annotation else ""
            if name.startswith("_"):
                continue
            if is_record and annotation and not type.startswith("ClassVar"):
                default = f" = {ast.unparse(member.value)}" if member.value else ""
                yield Declaration(name, "field", doc, type=type + default)
            else:
                yield Declaration(name, "member", doc, type=type)
            continue
        decorators = " ".join(map(ast.unparse, member.decorator_list))
        if name in ("__init__", "__new__"):
            yield Declaration("__init__", "constructor", doc, member)
            for target, assignment, doc in _bindings(member.body):
                owner, _, field = target.partition(".")
                if owner == "self" and field.isidentifier() and field[0] != "_":
                    annotation = getattr(assignment, "annotation", None)
                    if field not in declared:
                        type = ast.unparse(annotation) if annotation else ""
                        yield Declaration(field, "member", doc, type=type)
        elif (name[0] == "_" and not _SHOWN_DUNDERS.fullmatch(name)) or ".setter" in decorators:
            continue
        elif "property" in decorators:
            yield Declaration(name, "member", doc, type=ast.unparse(member.returns))
        else:
            yield Declaration(name, "method", doc, member)


def parameters(function: ast.FunctionDef, *, typed: bool) -> list[str]:
    """Each as it is written, without `self`."""
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults

    def spelled(argument: ast.arg, default: ast.expr | None = None) -> str:
        text = ast.unparse(argument) if typed else argument.arg
        equals = " = " if typed and argument.annotation else "="
        return text + (equals + ast.unparse(default) if default else "")

    parts = list(map(spelled, positional, defaults))
    if given.posonlyargs:
        parts.insert(len(given.posonlyargs), "/")
    if given.vararg or given.kwonlyargs:
        parts.append("*" + (spelled(given.vararg) if given.vararg else ""))
    parts += map(spelled, given.kwonlyargs, given.kw_defaults)
    if given.kwarg:
        parts.append("**" + spelled(given.kwarg))
    return parts[1:] if positional and positional[0].arg in ("self", "cls") else parts
