"""The funnel for all mutation: a few primitive changes, each of which knows how to undo itself.

Every edit is built from these, so a frozen module refuses it and a transaction can take it back.
Lazy parsing is no edit and does not come through here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from attributor.ir.errors import EditError
from attributor.ir.model.values import Value, add_use, link, remove_use, unlink

if TYPE_CHECKING:
    from attributor.ir.edit.log import EditLog
    from attributor.ir.model.function import Block
    from attributor.ir.model.globals import GlobalValue
    from attributor.ir.model.instruction import Instruction
    from attributor.ir.model.module import Module
    from attributor.ir.model.operations import Phi

# Slots that only help to write text, so that no log hears of them.
_BOOKKEEPING = frozenset(["_dirty", "_body_dirty", "_names", "_next_rank"])


class Journal:
    def __init__(self) -> None:
        self.revision = 0
        self.uses_changed = False
        self._freezes = 0
        self._lock = Lock()
        self._undo: list[tuple[Any, ...]] | None = None
        self.logs: WeakSet[EditLog] | None = None

    def watch(self, log: EditLog) -> None:
        with self._lock:
            if self.logs is None:
                self.logs = WeakSet()
            self.logs.add(log)

    def record(self, undo: Callable[..., object], subject: object, *operands: object) -> None:
        """Announce a change that is about to be made to a value or the module.

        `undo(*operands)` takes it back. A closure for each change would take five times the memory.
        """
        if self._freezes:
            raise EditError("the module is frozen, so it cannot be edited now")
        self.revision += 1
        if self._undo is not None:
            self._undo.append((undo, subject, *operands))
        if self.logs is not None:
            self._tell(subject)

    def _tell(self, subject: object) -> None:
        for log in self.logs or ():
            log.note(subject)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        with self._lock:
            self._freezes += 1
        try:
            yield
        finally:
            with self._lock:
                self._freezes -= 1

    @contextmanager
    def transaction(self) -> Iterator[None]:
        outer = self._undo
        log = self._undo = [] if outer is None else outer
        start = len(log)
        try:
            yield
        except BaseException:
            while len(log) > start:
                undo, subject, *operands = log.pop()
                self._tell(subject)
                undo(*operands)
                self.revision += 1
            raise
        finally:
            self._undo = outer


def assign(module: Module | None, target: object, slot: str, content: object) -> None:
    if module is not None:
        old = getattr(target, slot)
        subject = None if slot in _BOOKKEEPING else target
        module._journal.record(setattr, subject, target, slot, old)
    setattr(target, slot, content)


def update(value: Value, slot: str, content: object) -> None:
    """Change something that shows in the text of `value`."""
    if getattr(value, slot) != content:
        value._touch()
        assign(value._module(), value, slot, content)


def _store(module: Module, table: MutableMapping[Any, Any], key: object, entry: object) -> None:
    if entry is None:
        table.pop(key, None)
    else:
        table[key] = entry
    if table is module._symbols:
        module._views.clear()


def put(module: Module, table: MutableMapping[Any, Any], key: object, content: object) -> None:
    """Set an entry, or with None remove it."""
    old = table.get(key)
    subject = key  # such as a value that is replaced
    if table is module._symbols:
        subject = content or old
    elif table is module._named_metadata:
        subject = module
    elif old is None and content is None:
        subject = None
    module._journal.record(_store, subject, module, table, key, old)
    _store(module, table, key, content)


def _change_uses(
    module: Module | None, subject: Value, undo: Callable[..., object], *operands: object
) -> None:
    if module is not None:
        note_changed_uses(module)
        module._journal.record(undo, subject, *operands)


def note_changed_uses(module: Module) -> None:
    if not module._journal.uses_changed:
        assign(module, module._journal, "uses_changed", True)


def set_operand(user: Instruction | GlobalValue, index: int, value: Value) -> None:
    def store(new: Value) -> None:
        if user.is_attached:
            remove_use(user.operands[index], user, index)
            add_use(new, user, index)
        user.operands[index] = new

    old = user.operands[index]
    if old is not value:
        user._touch()
        _change_uses(user._module(), user, lambda: store(old))
        store(value)


def set_operands(user: Instruction | GlobalValue, operands: list[Value]) -> None:
    def store(new: list[Value]) -> None:
        if user.is_attached:
            unlink(user)
        user.operands = new
        if user.is_attached:
            link(user)

    old = user.operands
    if old != operands:
        user._touch()
        _change_uses(user._module(), user, lambda: store(old))
        store(operands)


def _push_incoming(phi: Phi, value: Value, block: Block) -> None:
    if phi.is_attached:
        add_use(value, phi, len(phi.operands))
    phi.operands.append(value)
    phi.incoming_blocks.append(block)


def _pop_incoming(phi: Phi) -> None:
    phi.incoming_blocks.pop()
    last = phi.operands.pop()
    if phi.is_attached:
        remove_use(last, phi, len(phi.operands))


def append_incoming(phi: Phi, value: Value, block: Block) -> None:
    phi._touch()
    _change_uses(phi._module(), phi, lambda: _pop_incoming(phi))
    _push_incoming(phi, value, block)


def swap_out_incoming(phi: Phi, index: int) -> None:
    """Remove an entry by moving the last one into its place."""
    value, block, removed = phi.operands[-1], phi.incoming_blocks[-1], phi.incoming_blocks[index]

    def undo() -> None:
        _push_incoming(phi, value, block)
        phi.incoming_blocks[index] = removed

    set_operand(phi, index, value)
    phi._touch()
    _change_uses(phi._module(), phi, undo)
    phi.incoming_blocks[index] = block
    _pop_incoming(phi)


def start_using(module: Module, user: Value) -> None:
    _change_uses(module, user, unlink, user)
    link(user)


def stop_using(module: Module, user: Value) -> None:
    _change_uses(module, user, link, user)
    unlink(user)


# Blocks in a function and instructions in a block are the same kind of doubly linked list.


def members(current: Any) -> tuple[Any, ...]:
    """This member of a list and all after it."""
    found = []
    while current is not None:
        found.append(current)
        current = current._next
    return tuple(found)


def _join(owner: Any, left: Any, right: Any) -> None:
    if left is None:
        owner._first = right
    else:
        left._next = right
    if right is None:
        owner._last = left
    else:
        right._previous = left
    owner._members = None


def _splice_in(owner: Any, member: Any, before: Any) -> None:
    _join(owner, owner._last if before is None else before._previous, member)
    _join(owner, member, before)
    member.is_attached = True


def _splice_out(owner: Any, member: Any) -> None:
    _join(owner, member._previous, member._next)
    member._previous = member._next = None
    member.is_attached = False


def attach(module: Module, owner: Value, member: Value, before: Value | None) -> None:
    _change_uses(module, member, _splice_out, owner, member)
    _splice_in(owner, member, before)


def detach(module: Module, owner: Value, member: Instruction | Block) -> None:
    following = member._next
    _change_uses(module, member, _splice_in, owner, member, following)
    _splice_out(owner, member)
