"""Objects, and every check that an access to one must pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from attributor import ir

from ..errors import Undefined, Unsupported
from ..observe.events import Access, Allocation, Free
from ..observe.races import ACQUIRING, RELEASING
from ..observe.rules import check_effects
from ..values import POISON, UNDEF, Byte, Fragment, MemoryObject, Pointer, Value, identical
from .core import ADDRESS, Core

LARGEST_OBJECT = 1 << 26
_LARGEST_IN_PROGRAM = 1 << 28  # compressors ask for windows of 128 MiB, whatever their input
ZERO_PAGE = 4096  # where null is a valid address, this many bytes are there


class Memory:
    def __init__(self, core: Core, preempt: Callable[[], None]) -> None:
        self._core, self._preempt = core, preempt
        self._next_address = 2 * ZERO_PAGE + 16 * core.random.getrandbits(8)
        self._zero_page: MemoryObject | None = None
        self.largest_object = LARGEST_OBJECT
        # While the search for a repeated state is on: what each written object held before.
        self.earlier: dict[MemoryObject, list[Byte]] | None = None
        self._invariant: set[MemoryObject] = set()
        self._is_as_at_first = True

    def make_room_for_program(self) -> None:
        """Real programs compare pointers far below their objects, and expect them not to wrap."""
        self._next_address += 1 << min(self._core.layout.pointer_bits() - 3, 29)
        self.largest_object = _LARGEST_IN_PROGRAM

    def create(
        self, kind: str, name: str, size: int, align: int, space: int = 0, fill: Byte = 0
    ) -> MemoryObject:
        """An object that counts as older than the run."""
        if size > self.largest_object:
            raise Unsupported(f"an object of {size} bytes (the limit is {self.largest_object})")
        # An odd multiple of the alignment, so that a claim of more is always false.
        address = (self._next_address // (2 * align) + 1) * 2 * align + align
        self._next_address = address + size + 16
        if self._next_address >> self._core.layout.pointer_bits(space):
            raise Unsupported(f"more memory than address space {space} has")
        return MemoryObject(kind, name, size, align, address, space, 0, [fill] * size)

    def allocate(
        self, kind: str, size: int, align: int, space: int, fill: Byte = UNDEF, family: str = ""
    ) -> MemoryObject:
        core = self._core
        core.serial += 1
        target = self.create(kind, f"{kind}{core.serial}", size, align, space, fill)
        target.serial, target.origin, target.family = core.serial, core.at, family
        if core.is_recording:
            target.maker = core.activation
            core.events.append(Allocation(core.activation, core.at, target))
        return target

    def free(self, pointer: Value, family: str) -> None:
        core = self._core
        self.touch_inaccessible(ir.READ | ir.WRITE)
        if type(pointer) is Pointer and pointer.is_null:
            return
        target = pointer.object if type(pointer) is Pointer else None
        if target is None or target.kind != "heap" or pointer.offset:
            raise Undefined("invalid-free", f"{pointer} is not the start of a heap object")
        if target.is_freed:
            raise Undefined("double-free", f"{target} is already freed")
        if target.family != family:
            raise Undefined("invalid-free", f"{target} is from {target.family}, not from {family}")
        if core.is_recording:
            core.events.append(Free(core.activation, core.at, target, pointer))
        for rule in pointer._rules:
            rule.free(pointer)
        for watching in target._rules:
            watching.release()
        for activation in core.thread.nofree[-1:]:
            if not activation.allocated(target):
                raise Undefined("nofree", f"{activation.function.reference} frees {target}")
        self._check("write", pointer, target, target.size, None, False, None)
        self.release(target)

    def release(self, target: MemoryObject) -> None:
        target.is_live, target.is_freed = False, True

    def extent(self, value: Value, type: ir.Type, within: ir.Function | None = None) -> int:
        """How many bytes are dereferenceable at a value of that type."""
        if not isinstance(value, Pointer) or not isinstance(type, ir.PointerType):
            return 0
        if value.object is None and self._core.is_null_valid(type.address_space, within):
            return max(ZERO_PAGE - value.address, 0)
        return value.dereferenceable

    def is_aligned(self, pointer: Pointer, align: int) -> bool:
        if pointer.address & align - 1:
            return False
        if pointer.object is not None and align > pointer.object.align:
            self._core.note_choice("address")
        return True

    def read(
        self,
        pointer: Value,
        size: int,
        align: int = 1,
        volatile: bool = False,
        ordering: str | None = None,
    ) -> list[Byte]:
        core = self._core
        if ordering and core.is_parallel:
            self._preempt()
        pointer, target, offset = self._locate("read", pointer, size, align, volatile)
        cells = target.cells[offset : offset + size] if target.is_live else [POISON] * size
        self._check("read", pointer, target, size, cells, volatile, ordering)
        if volatile:
            self._volatile("read", pointer, cells)
            if isinstance(variable := target.origin, ir.GlobalVariable):
                answer = core.devices.get(variable.name, b"")[offset : offset + size]
                cells = [*answer, *cells[len(answer) :]]
        if ordering:
            self._atomic(ordering)
            core.clocks.atomic_read(core.thread.index, pointer.address, ordering)
        return cells

    def write(
        self,
        pointer: Value,
        cells: Sequence[Byte],
        align: int = 1,
        volatile: bool = False,
        ordering: str | None = None,
        is_update: bool = False,
    ) -> None:
        """Write bytes. With `is_update`, this ends the atomic operation that a `read` began."""
        core, size = self._core, len(cells)
        if ordering and core.is_parallel and not is_update:
            self._preempt()
        pointer, target, offset = self._locate("write", pointer, size, align, volatile)
        if target.is_constant:
            raise Undefined("constant", f"a write to the constant {target}")
        self._check("write", pointer, target, size, None, volatile, ordering)
        if target._invariant:
            for position, cell in enumerate(cells, offset):
                if position in target._invariant and not identical(cell, target.cells[position]):
                    raise Undefined("invariant", f"{pointer} changes, but is invariant")
        self.remember(target)
        target.cells[offset : offset + size] = cells
        if core.is_recording and Fragment in map(type, cells):
            core.thread.pointer_stores.append((target, offset, size))
        if volatile:
            self._volatile("write", pointer, cells)
        if ordering:
            self._atomic(ordering)
            core.clocks.atomic_write(core.thread.index, pointer.address, ordering, is_update)

    def peek(self, pointer: Value) -> Iterator[int]:
        """The defined bytes from there on. This is no access: it only helps to size one."""
        if type(pointer) is Pointer and pointer.object is not None and pointer.is_in_bounds:
            cells = pointer.object.cells
            for offset in range(pointer.offset, len(cells)):
                if type(cell := cells[offset]) is not int:
                    return
                yield cell

    def remember(self, target: MemoryObject) -> None:
        if self.earlier is not None and target not in self.earlier:
            self.earlier[target] = target.cells[:]

    def mark_invariant(self, pointer: Pointer, size: int, *, always: bool) -> None:
        """The bytes may not change from now on; with `always`, they may not have changed yet."""
        target = pointer.object
        if target is None or target.is_constant:
            return
        span = range(pointer.offset, pointer.offset + size)
        initial = target._initial if self._is_as_at_first else None
        if always and initial is not None and any(initial[i] != target.cells[i] for i in span):
            raise Undefined("invariant", f"{pointer} has changed, but is invariant")
        target._invariant = (target._invariant or set()).union(span)
        self._invariant.add(target)

    def forget_invariance(self) -> None:
        """Let all memory have changed, as it may between two launches of kernels."""
        self._is_as_at_first = False
        while self._invariant:
            self._invariant.pop()._invariant = None

    def touch_inaccessible(self, access: int) -> None:
        core = self._core
        for kind in ["read"] * (access & ir.READ) + ["write"] * (access >> 1):
            if core.is_recording:
                core.events.append(Access(core.activation, core.at, kind, None))
            check_effects(core.thread.effect_rules, kind, None, 0, None)

    def fence(self, ordering: str) -> None:
        self._core.synchronize("fence")
        self._core.clocks.fence(self._core.thread.index, ordering)

    def _locate(
        self, kind: str, pointer: Value, size: int, align: int, volatile: bool
    ) -> tuple[Pointer, MemoryObject, int]:
        """The pointer, object and offset of an access, unless something is wrong with it."""
        if type(pointer) is not Pointer:
            raise Undefined("undefined-pointer", f"a {kind} through {pointer}")
        target = pointer.object
        if target is None:
            target = self._unnamed_memory(kind, pointer, size, volatile)
            pointer = Pointer(target, pointer.address, pointer._tag, pointer._rules)
        offset = pointer.address - target.address
        is_inside = 0 <= offset <= target.size - size
        if is_inside and target.is_live and align <= target.align and not offset % align:
            return pointer, target, offset
        if size and target.kind in ("function", "block"):
            raise Undefined("out-of-bounds", f"a {kind} of the code at {target}")
        if target.is_freed or (kind == "write" and not target.is_live):
            raise Undefined("dead-object", f"a {kind} of {pointer} outside its lifetime")
        if not is_inside:
            raise Undefined(
                "out-of-bounds",
                f"a {kind} of {size} bytes at {pointer}, whose object has {target.size}",
            )
        if not self.is_aligned(pointer, align):
            raise Undefined("misaligned", f"{pointer} is not aligned to {align} bytes")
        return pointer, target, offset

    def _unnamed_memory(
        self, kind: str, pointer: Pointer, size: int, volatile: bool
    ) -> MemoryObject:
        at = self._core.at
        types = [value.type.scalar for value in at.operands] if at else []
        if isinstance(at, ir.MemoryAccess):
            types = [at.pointer.type]
        space = max((t.address_space for t in types if isinstance(t, ir.PointerType)), default=0)
        if pointer.address + size <= ZERO_PAGE and self._core.is_null_valid(space):
            self._zero_page = self._zero_page or _zeros("page0", 0, ZERO_PAGE)
            return self._zero_page
        if volatile and size <= ZERO_PAGE:  # a device register, which reads as zero
            return _zeros(f"device{pointer.address:#x}", pointer.address, size)
        if pointer.is_null:
            raise Undefined("null-pointer", f"a {kind} through null")
        raise Undefined("no-provenance", f"a {kind} at {pointer}, which is based on no object")

    def _check(
        self,
        kind: str,
        pointer: Pointer,
        target: MemoryObject,
        size: int,
        cells: list[Byte] | None,
        volatile: bool,
        ordering: str | None,
    ) -> None:
        """Record an access to valid memory, and hold it to the promises in force."""
        core = self._core
        thread = core.thread
        if core.is_recording:
            core.events.append(
                Access(core.activation, core.at, kind, pointer, size, volatile, ordering)
            )
        for rule in pointer._rules:
            if cells is None:
                rule.write(pointer, size, not volatile and not ordering)
            else:
                rule.read(pointer, cells)
        if thread.effect_rules:
            check_effects(thread.effect_rules, kind, pointer, size, cells)
        for watching in target._rules:
            watching.access(pointer, size, kind, thread.index, volatile)
        owner = target.owner
        if owner is not None and owner._is_in_tail_call and owner.thread == thread.index:
            raise Undefined("tail", f"a tail call from {owner.function.reference} uses its stack")
        if core.is_parallel and not target.is_constant:
            core.clocks.access(thread.index, kind, pointer, size, bool(ordering), core.at)

    def _volatile(self, kind: str, pointer: Pointer, cells: Sequence[Byte]) -> None:
        core = self._core
        self.touch_inaccessible(ir.READ | ir.WRITE)
        core.synchronize("volatile")
        core.capture(pointer, ADDRESS, "volatile")
        core.emit(f"volatile {kind}", (pointer, *cells))

    def _atomic(self, ordering: str) -> None:
        core = self._core
        core.interactions += ordering != "unordered"
        if core.is_parallel:
            core.note_choice("schedule")
        if ordering in ACQUIRING or ordering in RELEASING:
            core.synchronize("atomic")


def _zeros(name: str, address: int, size: int) -> MemoryObject:
    align = address & -address or ZERO_PAGE
    return MemoryObject("global", name, size, align, address, 0, 0, [0] * size)
