"""How a solution follows the edits of a module.

Rules look at instructions directly, so an edit is traced by *places*, which are of three kinds:
all of one function or global, what its users can see of a symbol, and the use list of a constant.
A rule may look at the function of its own position, at the symbols that this names, and at what a
value that it read names. All else it reads through inputs. A position or a value names what its
containers and its fields hold, at any depth.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from attributor import ir
from attributor.attributes.framework.edits import Edits, Written
from attributor.attributes.framework.program import Program
from attributor.engine import Attribute, Edited, Follower
from attributor.graphs import closure
from attributor.ir.edit.journal import assign
from attributor.ir.edit.log import EditLog

_HEADER, _USES = "header", "uses"
_LOCAL = (ir.Instruction, ir.Argument, ir.Block)
_ATOMS = frozenset([bool, int, str, float, bytes, type(None), ir.AttributeSet])
_SEQUENCES_AND_SETS = (tuple, list, deque, set, frozenset)
_OPAQUE = (ir.Type, ir.MDNode, ir.DataLayout, Program, Attribute, type, FunctionType, ModuleType)


class ModuleFollower(Follower):
    def __init__(self, module: ir.Module, look_again: Callable[[], Program]) -> None:
        self._module = module
        self._look_again = look_again
        self._log = EditLog(module)
        self._written: tuple[Written, ...] = ()
        self._manifests: Mapping[Hashable, Callable[[], None]] = {}

    def places(self, position: Any) -> Collection[Hashable]:
        if isinstance(position, _LOCAL) and not isinstance(position, ir.Call):
            return (position.function,)
        found: set[Hashable] = set()
        for thing in _things_in(position):
            if isinstance(thing, _LOCAL):
                found.add(thing.function)
                if isinstance(thing, ir.Call) and (listed := thing.metadata.get("callees")):
                    found.update(self.mentions(listed.operands))
            elif isinstance(thing, ir.Module):
                found.add(thing)
            else:
                found.update([thing, (_USES, thing), *self.mentions(thing)])
        # With a name or None for a key, a rule has nowhere to look but the whole module.
        return tuple(found) or (position, self._module)

    def mentions(self, value: Any) -> Collection[Hashable]:
        if type(value) in _ATOMS:
            return ()
        found: set[Hashable] = set()
        for thing in _things_in(value):
            if isinstance(thing, _LOCAL):
                found.add(thing.function)
            elif isinstance(thing, ir.GlobalValue):
                found.add((_HEADER, thing))
            elif isinstance(thing, ir.Value) and thing.operands:
                parts = _with_parts([thing])
                found.update((_HEADER, each) for each in parts if isinstance(each, ir.GlobalValue))
                found.update(each.function for each in parts if isinstance(each, ir.Block))
        return tuple(found)

    def is_gone(self, position: Any) -> bool:
        return any(map(_is_erased, _things_in(position)))

    def is_behind(self) -> bool:
        return bool(self._log)

    def manifested(self, written: list[Written], key: Hashable, again: Callable[[], None]) -> None:
        """Remember what a manifest wrote, which the next update must not take as given."""
        self._remember("_written", (*self._written, *written))
        if key not in self._manifests:
            self._remember("_manifests", {**self._manifests, key: again})

    def _remember(self, slot: str, content: object) -> None:
        """A rollback brings attributes back, so it must bring back who wrote them."""
        if getattr(self, slot) != content:
            assign(self._module, self, slot, content)

    def apply_own(self, edits: Edits) -> None:
        """Make edits that change no fact of the solution, if they are only of attributes."""
        self._log.is_paused = edits._has_only_attributes()
        try:
            edits.apply()
        finally:
            self._log.is_paused = False

    @contextmanager
    def updating(self, program: Program) -> Iterator[Edited]:
        edits = Edits(self._module)
        edits._take_back(self._written)  # from an erased call too, which can be inserted again
        self.apply_own(edits)
        self._remember("_written", ())

        new = self._look_again()
        altered, suspect = self._edited(set(program.definitions) ^ set(new.definitions))
        is_all_altered = self._log.module or program.has_valid_null != new.has_valid_null
        self._log.clear()
        with self._module.frozen():
            yield Edited(new, altered, None if is_all_altered else suspect)
        for manifest in self._manifests.values():
            manifest()

    def _edited(
        self, gained_or_lost_body: Iterable[ir.Function]
    ) -> tuple[set[Hashable], list[Hashable]]:
        """The places that are altered, and those that are suspect."""
        log = self._log
        headers = _with_users([*log.headers, *gained_or_lost_body])
        symbols = [each for each in headers if isinstance(each, ir.GlobalValue)]
        bodies = {each.function for each in headers if isinstance(each, _LOCAL)}
        bodies.update(log.bodies, (each for each in symbols if isinstance(each, ir.Function)))

        used = [operand for operands in log.operands.values() for operand in operands]
        for symbol in symbols:
            used += symbol.operands
        for function in bodies:
            for instruction in function.instructions():
                used += instruction.operands
        parts = _with_parts(each for each in used if not isinstance(each, _LOCAL))
        # A block's address may be taken in another function.
        bodies.update(each.function for each in parts if isinstance(each, ir.Block))
        altered: set[Hashable] = {*bodies, *symbols, *((_HEADER, each) for each in symbols)}
        # Numbers and the like have no use list.
        suspect = [(_USES, each) for each in parts if each._uses is not None]
        return altered, [self._module, *suspect]


def _things_in(root: object) -> Iterator[ir.Value | ir.Module]:
    """The values of the IR that a position or a fact holds, in containers or in fields."""
    pending = [root]
    seen: dict[int, object] = {}  # it keeps them alive, so that no id is used twice
    while pending:
        current = pending.pop()
        kind: type = type(current)
        if kind in _ATOMS or id(current) in seen:
            continue
        seen[id(current)] = current
        if isinstance(current, ir.Value | ir.Module):
            yield current
            continue
        if isinstance(current, _SEQUENCES_AND_SETS):
            pending += current
        elif isinstance(current, Mapping):
            pending += (*current, *current.values())
        for field in _fields(kind):
            pending.append(getattr(current, field, None))


@cache
def _fields(kind: type) -> list[str]:
    """The slots of a class, and `__dict__` if its objects have one."""
    if issubclass(kind, _OPAQUE):
        return []
    members = (each for base in kind.__mro__ for each in vars(base).items())
    return [n for n, each in members if n == "__dict__" or isinstance(each, MemberDescriptorType)]


def _with_parts(constants: Iterable[ir.Value]) -> list[ir.Value]:
    return closure(
        constants, lambda c: () if isinstance(c, (ir.GlobalValue, *_LOCAL)) else c.operands
    )


def _with_users(symbols: Iterable[ir.Value]) -> list[ir.Value]:
    """The symbols, the constants and globals from which they can be reached, and their users."""
    return closure(
        symbols, lambda v: () if isinstance(v, ir.Instruction) else (u.user for u in v.uses)
    )


def _is_erased(thing: ir.Value | ir.Module) -> bool:
    if isinstance(thing, ir.Argument):
        return thing not in thing.function.arguments or not thing.function.is_attached
    if isinstance(thing, ir.Instruction | ir.Block):
        return not (thing.is_attached and thing.function.is_attached)
    if isinstance(thing, ir.GlobalValue):
        return not thing.is_attached
    parts = _with_parts(thing.operands) if isinstance(thing, ir.Value) else ()
    return any(_is_erased(each) for each in parts if isinstance(each, ir.GlobalValue | ir.Block))
