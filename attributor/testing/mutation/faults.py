"""The ordinary slips that can be planted in a function, each a change to one piece of its text."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from types import CodeType
from typing import NamedTuple

from ..steering.rule_code import Definition, Line, RuleCode

_OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub,), ast.Sub: (ast.Add,), ast.Mult: (ast.Add,), ast.FloorDiv: (ast.Mod,),
    ast.Div: (ast.Mult,), ast.Mod: (ast.FloorDiv,), ast.Pow: (ast.Mult,),
    ast.LShift: (ast.RShift,), ast.RShift: (ast.LShift,), ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,), ast.BitXor: (ast.BitOr,), ast.And: (ast.Or,), ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt), ast.LtE: (ast.Lt, ast.GtE), ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE), ast.Eq: (ast.NotEq,), ast.NotEq: (ast.Eq,), ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,), ast.In: (ast.NotIn,), ast.NotIn: (ast.In,),
}  # fmt: skip


def _confused(pairs: str) -> dict[str, str]:
    both = [each.split("/") for each in pairs.split()]
    return {one: other for a, b in both for one, other in ((a, b), (b, a))}


_NAMES = _confused("min/max any/all")
_MEMBERS = _confused("left/right meet/join best/worst if_true/if_false") | {"signed": "value"}
_WORDS = _confused(
    "add/sub and/or lshr/ashr udiv/sdiv urem/srem zext/sext nsw/nuw eq/ne slt/ult sle/ule sgt/ugt"
    " sge/uge smin/umin smax/umax"
)


class Fault(NamedTuple):
    """In `line`, the text `old` becomes `new`."""

    line: Line
    column: int
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.line.place}: `{self.old}` -> `{self.new}`"


class Mutant(NamedTuple):
    """`code` is that of `definition` with the fault. `statement` is where the fault would run."""

    fault: Fault
    statement: Line
    definition: Definition
    code: CodeType


def mutants(code: RuleCode) -> list[Mutant]:
    """One for each fault that can be planted, in the order of the source."""
    found: dict[Fault, Mutant] = {}
    for definition in code.definitions:
        for mutant in _mutants_of(definition):
            found.setdefault(mutant.fault, mutant)
    return [found[each] for each in sorted(found)]


def _mutants_of(definition: Definition) -> Iterator[Mutant]:
    root = ast.Module(definition.body(), [])
    siblings = _siblings(definition.node)
    for parent, field, old, statement in list(_places(root, definition.node.lineno)):
        for new in _slips(old, parent, siblings):
            _replace(
                parent,
                field,
                old,
                ast.copy_location(new, old) if not hasattr(new, "lineno") else new,
            )
            with suppress(SyntaxError, ValueError):  # a pattern does not allow every expression
                code = definition.compiled(root.body)
                fault = Fault(
                    definition.line(old.lineno), old.col_offset, ast.unparse(old), ast.unparse(new)
                )
                yield Mutant(fault, definition.line(statement), definition, code)
            _replace(parent, field, new, old)


def _places(parent: ast.AST, line: int) -> Iterator[tuple[ast.AST, str, ast.expr | ast.stmt, int]]:
    """Each expression and statement, with where it hangs and the line of its statement."""
    for field, value in ast.iter_fields(parent):
        for child in value if isinstance(value, list) else [value]:
            # These only word a message or check the rule itself.
            is_text = isinstance(child, ast.JoinedStr | ast.Raise | ast.Assert)
            if (
                isinstance(child, ast.AST)
                and not is_text
                and field not in ("annotation", "returns")
            ):
                statement = child.lineno if isinstance(child, ast.stmt) else line
                if isinstance(child, ast.expr | ast.stmt):
                    yield parent, field, child, statement
                yield from _places(child, statement)


def _replace(parent: ast.AST, field: str, old: ast.AST, new: ast.AST) -> None:
    held = getattr(parent, field)
    setattr(parent, field, [new if e is old else e for e in held] if type(held) is list else new)


def _siblings(function: ast.AST) -> dict[str, str]:
    """For each name that is bound beside others, as in `low, high = ...`, the next of them."""
    groups: list[list[str]] = []
    for node in ast.walk(function):
        if isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store):
            groups.append([each.id for each in node.elts if isinstance(each, ast.Name)])
        elif isinstance(node, ast.arguments):
            names = [each.arg for each in node.args]
            groups += [
                list(p)
                for p in (("a", "b"), ("x", "y"), ("left", "right"), ("old", "new"))
                if set(p) <= set(names)
            ]
    groups = [[name for name in each if name != "_"] for each in groups]
    return {
        a: b for each in groups for a, b in zip(each, each[1:] + each[:1], strict=True) if a != b
    }


def _slips(
    node: ast.AST, parent: ast.AST, siblings: dict[str, str]
) -> Iterator[ast.expr | ast.stmt]:
    if isinstance(parent, ast.If | ast.IfExp) and node is parent.test:
        yield from (ast.Constant(True), ast.Constant(False))
    elif node is getattr(parent, "guard", None) or node in getattr(parent, "ifs", ()):
        yield ast.Constant(True)
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (_with(node, op=each()) for each in _OPERATORS.get(type(node.op), ()))
    match node:
        case ast.BoolOp(_, values):
            for rest in _each_without_one(values):
                yield _with(node, values=rest) if len(rest) > 1 else rest[0]
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.BitAnd() | ast.BitOr() | ast.Mod()):
            yield left
        case ast.Compare(_, operators):
            for index, old in enumerate(operators):
                for new in _OPERATORS[type(old)]:
                    yield _with(node, ops=[*operators[:index], new(), *operators[index + 1 :]])
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Constant(bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Constant(str(word)) if word in _WORDS:
            yield ast.Constant(_WORDS[word])
        case ast.Name(name, ast.Load()) if other := _NAMES.get(name) or siblings.get(name):
            yield _with(node, id=other)
        case ast.Attribute(_, name, ast.Load()) if name in _MEMBERS:
            yield _with(node, attr=_MEMBERS[name])
        case ast.Call(ast.Name("min" | "max"), [first, _]) | ast.Call(ast.Name("abs"), [first]):
            yield first
        case ast.Expr(ast.Call()) | ast.AugAssign() | ast.Continue() | ast.Break():
            yield ast.Pass()


def _each_without_one(values: list[ast.expr]) -> Iterable[list[ast.expr]]:
    return ([each for each in values if each is not left_out] for left_out in values)


def _with(node: ast.expr | ast.stmt, **fields: object) -> ast.expr | ast.stmt:
    changed = copy(node)
    vars(changed).update(fields)
    return changed
