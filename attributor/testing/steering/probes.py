"""Recording which statements of a rule run, and which way its conditions and comparisons go.

The probes are compiled into copies of the user's functions. A trace function would slow all other
code down too, displace a debugger, and see neither the operands of `and` nor those of `<`.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from .rule_code import Definition, Line, RuleCode

T = TypeVar("T")

_NAME = "__attributor_probes__"
_OUTCOMES = 5  # of a comparison: far below, just below, equal, just above, far above


class Probes:
    """`hits` collects a number for each statement and each outcome, while `installed`."""

    def __init__(self, code: RuleCode) -> None:
        self.code = code
        self.hits: set[int] = set()
        self.statements: dict[int, Line] = {}
        self._count = 0
        self._left: dict[int, object] = {}
        self._copies = {
            each: each.compiled(_Planter(self, each).block(each.body()))
            for each in code.definitions
        }

    @contextmanager
    def installed(self) -> Iterator[None]:
        scopes = [each.functions[0].__globals__ for each in self._copies]
        for scope in scopes:
            scope[_NAME] = self
        try:
            with self.code.running(self._copies):
                yield
        finally:
            for scope in scopes:
                scope.pop(_NAME, None)

    def lines(self, hits: Collection[int]) -> frozenset[Line]:
        return frozenset(line for number, line in self.statements.items() if number in hits)

    def never_ran(self, hits: Collection[int]) -> tuple[Line, ...]:
        return tuple(sorted(set(self.statements.values()) - self.lines(hits)))

    def reserve(self, outcomes: int) -> int:
        self._count += outcomes
        return self._count - outcomes

    # What the copies call. Each gives its value back.

    def passed(self, number: int, value: T) -> T:
        self.hits.add(number)
        return value

    def tested(self, number: int, value: T) -> T:
        self.hits.add(number + bool(value))
        return value

    def compared(self, number: int, index: int, value: T) -> T:
        """Note how operand `index` of a comparison lies to the one before it."""
        left: Any = self._left.get(number)
        self._left[number] = value
        if index and type(left) is type(value) is int:
            self.hits.add(number + (index - 1) * _OUTCOMES + max(-2, min(left - value, 2)) + 2)
        return value


class _Planter(ast.NodeTransformer):
    def __init__(self, probes: Probes, definition: Definition) -> None:
        self._probes, self._definition = probes, definition

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        planted: list[ast.stmt] = []
        for each in statements:
            is_text = isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant)
            if not is_text and not isinstance(each, ast.Global | ast.Nonlocal):
                nothing = ast.copy_location(ast.Constant(None), each)
                planted.append(ast.copy_location(ast.Expr(self._passed(nothing)), each))
            planted.append(self.visit(each))
        return planted

    def generic_visit(self, node: ast.AST) -> ast.AST:
        for name, old in ast.iter_fields(node):
            if isinstance(old, list) and old and isinstance(old[0], ast.stmt):
                setattr(node, name, self.block(old))
            elif isinstance(old, list):
                old[:] = [self.visit(each) if isinstance(each, ast.AST) else each for each in old]
            elif isinstance(old, ast.AST):
                setattr(node, name, self.visit(old))
        match node:
            case ast.If() | ast.While():
                node.test = self._tested(node.test)
            case ast.IfExp():
                node.test = self._tested(node.test)
                node.body, node.orelse = self._passed(node.body), self._passed(node.orelse)
            case ast.Lambda():
                node.body = self._passed(node.body)
            case ast.match_case(guard=ast.expr() as guard):
                node.guard = self._tested(guard)
            case ast.comprehension():
                node.ifs = list(map(self._tested, node.ifs))
            case ast.BoolOp():
                node.values[:-1] = map(self._tested, node.values[:-1])
            case ast.Compare():
                number = self._probes.reserve(_OUTCOMES * len(node.ops))
                operands = enumerate([node.left, *node.comparators])
                node.left, *node.comparators = (
                    _call("compared", e, number, n) for n, e in operands
                )
        return node

    def _passed(self, value: ast.expr) -> ast.expr:
        number = self._probes.reserve(1)
        self._probes.statements[number] = self._definition.line(value.lineno)
        return _call("passed", value, number)

    def _tested(self, value: ast.expr) -> ast.expr:
        return _call("tested", value, self._probes.reserve(2))


def _call(method: str, value: ast.expr, *numbers: int) -> ast.expr:
    function = ast.Attribute(ast.Name(_NAME, ast.Load()), method, ast.Load())
    call = ast.Call(function, [*map(ast.Constant, numbers), value], [])
    return ast.copy_location(call, value)
