"""Attributes that restrict memory accesses for as long as a call lasts, or after it."""

from __future__ import annotations

from attributor import ir

from ..errors import Undefined, Unsupported
from ..values import POISON, UNDEF, Byte, MemoryObject, Pointer
from .record import ACCESS_BITS, Activation


def _addresses(pointer: Pointer, size: int) -> range:
    return range(pointer.address, pointer.address + size)


class PointerRule:
    """Travels with a pointer and with all that is derived from it."""

    is_spent = False
    since = 0  # the serial of the call that made the pointer a new object, if one did

    def read(self, pointer: Pointer, cells: list[Byte]) -> None:
        """May turn some of the bytes that were read into poison."""

    def write(self, pointer: Pointer, size: int, is_plain: bool) -> None:
        pass

    def free(self, pointer: Pointer) -> None:
        pass

    def inspect(self, components: frozenset[str]) -> None:
        """The address is compared or converted."""


class ArgumentRule(PointerRule):
    """`readnone`, `readonly`, `writeonly`, `nofree`, `initializes` and `dead_on_*`."""

    def __init__(
        self, activation: Activation, index: int, attributes: ir.AttributeSet, pointer: Pointer
    ) -> None:
        self._activation, self._index, self._attributes = activation, index, attributes
        self._object = pointer.object
        self._written: set[int] = set()
        # Ranges may be far larger than the object, so they are never spelled out.
        self._to_initialize = [
            range(pointer.address + low, pointer.address + high)
            for low, high in attributes.get("initializes", ())
        ]

    def _forbid(self, name: str, deed: str) -> None:
        if name in self._attributes:
            owner = self._activation.function.reference
            raise Undefined(name, f"{deed} through argument {self._index} of {owner}")

    def _is_uninitialized(self, address: int) -> bool:
        return address not in self._written and any(address in r for r in self._to_initialize)

    def read(self, pointer: Pointer, cells: list[Byte]) -> None:
        if self.is_spent:
            return
        self._forbid("readnone", "a read")
        is_write_only = "writeonly" in self._attributes
        if is_write_only or self._to_initialize:
            for position, address in enumerate(_addresses(pointer, len(cells))):
                if (
                    address not in self._written
                    if is_write_only
                    else self._is_uninitialized(address)
                ):
                    cells[position] = POISON

    def write(self, pointer: Pointer, size: int, is_plain: bool) -> None:
        if self.is_spent:
            return
        self._forbid("readnone", "a write")
        self._forbid("readonly", "a write")
        if not is_plain and any(map(self._is_uninitialized, _addresses(pointer, size))):
            self._forbid("initializes", "the first write is volatile or atomic")
        self._written.update(_addresses(pointer, size))

    def free(self, pointer: Pointer) -> None:
        if not self.is_spent:
            self._forbid("nofree", f"{pointer.object} is freed")

    def end(self, how: str) -> None:
        self.is_spent = True
        target = self._object
        if target is None or target.is_freed or target.is_constant:
            return
        if how == "returned":
            end = target.address + target.size
            for span in self._to_initialize:
                for address in range(max(span.start, target.address), min(span.stop, end)):
                    if address not in self._written:
                        target.cells[address - target.address] = UNDEF
        if "dead_on_return" in self._attributes or (
            how == "unwound" and "dead_on_unwind" in self._attributes
        ):
            for address in self._written:
                target.cells[address - target.address] = POISON


class CaptureRule(PointerRule):
    """Once the call has ended, a copy that it kept is good only for the `allowed` components."""

    def __init__(self, activation: Activation, index: int, allowed: frozenset[str]) -> None:
        self.activation, self.index, self._allowed = activation, index, allowed

    def _need(self, component: str, deed: str) -> None:
        if self.activation.ended and component not in self._allowed:
            owner = self.activation.function.reference
            raise Undefined(
                "captures", f"{deed} a copy of argument {self.index} that {owner} may not keep"
            )

    def read(self, pointer: Pointer, cells: list[Byte]) -> None:
        self._need("read_provenance", "a read through")

    def write(self, pointer: Pointer, size: int, is_plain: bool) -> None:
        self._need("provenance", "a write through")

    def inspect(self, components: frozenset[str]) -> None:
        part = "address" if "address" in components else "address_is_null"
        self._need(part, "a use of the address in")


class ObjectRule:
    """Stays with an object, and so sees every access to it."""

    def __init__(self, target: MemoryObject) -> None:
        self._object = target
        target._rules += (self,)

    def access(self, pointer: Pointer, size: int, kind: str, thread: int, volatile: bool) -> None:
        pass

    def release(self) -> None:
        """The object is freed."""

    def end(self, how: str) -> None:
        self._object._rules = tuple(rule for rule in self._object._rules if rule is not self)


class UnknownContents(ObjectRule):
    """A variable that nothing defines. Its address may be used, but not what it holds."""

    def access(self, pointer: Pointer, size: int, kind: str, thread: int, volatile: bool) -> None:
        raise Unsupported(f"a {kind} of {self._object}, which has no definition")


class KeptAlive(ObjectRule):
    """`dereferenceable` on a value, from which LLVM may load anywhere in its function."""

    def __init__(self, target: MemoryObject, name: str, subject: str) -> None:
        super().__init__(target)
        self._name, self._subject = name, subject

    def release(self) -> None:
        raise Undefined(self._name, f"{self._object} is freed while it is {self._subject}")


class LostBytes(ObjectRule):
    """Bytes whose last stores LLVM may have dropped. Only a volatile access may read them."""

    def __init__(self, target: MemoryObject, addresses: set[int], name: str, why: str) -> None:
        if addresses:
            super().__init__(target)
        self._addresses, self._name, self._why = addresses, name, why

    def access(self, pointer: Pointer, size: int, kind: str, thread: int, volatile: bool) -> None:
        if kind == "write":
            self._addresses.difference_update(_addresses(pointer, size))
            if not self._addresses:
                self.end("")
        elif not volatile and not self._addresses.isdisjoint(_addresses(pointer, size)):
            raise Undefined(self._name, f"{pointer} is read after a longjmp, and {self._why}")


class AliasRule(PointerRule, ObjectRule):
    """`noalias`. The object holds it too, so that it sees the accesses of other pointers."""

    _THROUGH, _BESIDE, _MODIFIED = 1, 2, 4

    def __init__(
        self, target: MemoryObject, subject: str, thread: int | None, is_strict: bool = False
    ) -> None:
        super().__init__(target)
        self._subject, self._thread, self._is_strict = subject, thread, is_strict
        self._states: dict[int, int] = {}

    def access(self, pointer: Pointer, size: int, kind: str, thread: int, volatile: bool) -> None:
        if self._thread not in (None, thread):  # each thread's call has its own arguments
            return
        mark = self._THROUGH if self in pointer._rules else self._BESIDE
        mark |= self._MODIFIED if kind == "write" else 0
        states = self._states
        for address in _addresses(pointer, size):
            states[address] = state = states.get(address, 0) | mark
            if state == self._THROUGH | self._BESIDE | self._MODIFIED:
                raise Undefined(
                    "noalias",
                    f"{pointer} is modified, and accessed both through {self._subject} and not",
                )

    def end(self, how: str) -> None:
        self.is_spent = True
        super().end(how)
        if how == "jumped" and self._is_strict:
            ours = self._THROUGH | self._MODIFIED
            written = {address for address, state in self._states.items() if state == ours}
            LostBytes(self._object, written, "noalias", f"was written through {self._subject}")


class EffectRule:
    """`memory(...)`, for one call."""

    def __init__(self, activation: Activation, effects: ir.MemoryEffects) -> None:
        self._activation, self._effects = activation, effects
        self._written: set[int] = set()

    def access(
        self,
        kind: str,
        pointer: Pointer | None,
        size: int,
        cells: list[Byte] | None,
        is_argument: bool,
    ) -> None:
        location = self._activation._location(pointer, kind, is_argument)
        if location is None:
            return
        allowed = self._activation._permitted(self._effects, pointer, location)
        if allowed == ir.WRITE:
            if pointer is not None and kind == "write":
                self._written.update(_addresses(pointer, size))
            elif pointer is not None and cells is not None:
                for position, address in enumerate(_addresses(pointer, size)):
                    if address not in self._written:
                        cells[position] = POISON
        elif not allowed & ACCESS_BITS[kind]:
            what = f"{pointer} ({location})" if pointer else location
            raise Undefined(
                "memory",
                f"{self._activation.function.reference} is {self._effects}, but {kind}s {what}",
            )


def check_effects(
    rules: list[EffectRule], kind: str, pointer: Pointer | None, size: int, cells: list[Byte] | None
) -> None:
    """Hold an access to each rule. Tags are in the same order, so one walk serves all."""
    tag = pointer._tag if pointer else None
    for rule in reversed(rules):
        while tag is not None and tag.activation.serial > rule._activation.serial:
            tag = tag.outer
        is_argument = tag is not None and tag.activation is rule._activation
        rule.access(kind, pointer, size, cells, is_argument)
