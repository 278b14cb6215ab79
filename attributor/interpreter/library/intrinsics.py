"""Bodies for LLVM's common intrinsics, and enough of each GPU's for a one-dimensional team."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, TypeAlias

from attributor import ir

from ..machine.core import Core
from ..operations import denormals, floats, functions, integers
from ..operations.codecs import members
from ..operations.floats import format_of
from ..operations.instructions import lanewise, width
from ..operations.integers import Operation
from ..values import NULL, POISON, UNDEF, Pointer, Value, start_of
from . import varargs
from .prototypes import Library, uniform

if TYPE_CHECKING:
    from ..machine.api import External, Machine

_Builder: TypeAlias = Callable[[Core, Sequence[ir.Type], ir.Type], Operation]

_SIGILL = -4

INTRINSICS = Library("llvm.")
add, define = INTRINSICS.add, INTRINSICS.define


def pure(build: _Builder) -> External:
    """The body that applies the operation which `build` makes, once, for the function's types."""

    def body(machine: Machine, *arguments: Value) -> Value:
        function = machine.activation.function
        operation = machine.state.get((build, function))
        if operation is None:
            type = function.function_type
            operation = build(machine._core, type.parameters, type.result)
            machine.state[build, function] = operation
        return operation(*arguments)

    return body


def _integer(name: str, core: Core, types: Sequence[ir.Type], result: ir.Type) -> Operation:
    return lanewise(functions.integer_function(core, name, width(types[0]), width(result)), result)


def float_builder(name: str, core: Core, types: Sequence[ir.Type], result: ir.Type) -> Operation:
    operation = functions.float_function(core, name, format_of(result.scalar))
    if name not in ("fabs", "copysign") and any(
        map(denormals.states_a_mode, core.module.functions)
    ):
        operation = denormals.flushing(core, operation, result.scalar, result.scalar)
    return lanewise(operation, result)


def _checked(name: str, core: Core, types: Sequence[ir.Type], result: ir.Type) -> Operation:
    bits = width(types[0])
    wrapped = lanewise(integers.binary(core, name[1:], bits, frozenset()), types[0])
    overflows = lanewise(functions.overflows(core, name, bits), types[0])
    return lambda a, b: (wrapped(a, b), overflows(a, b))


def _saturating(name: str, core: Core, types: Sequence[ir.Type], result: ir.Type) -> Operation:
    convert = floats.to_integer(format_of(types[0].scalar), width(result), name == "fptosi", True)
    return lanewise(convert, result)


def _class_test(core: Core, types: Sequence[ir.Type], result: ir.Type) -> Operation:
    format = format_of(types[0].scalar)

    def test(value: Value, mask: int) -> Value:
        if value is UNDEF and mask in (0, floats.CLASS_BITS["all"]):
            return int(bool(mask))
        return value if value in (POISON, UNDEF) else int(bool(format.class_of(value) & mask))

    return lanewise(test, result)


def _reduction(name: str, core: Core, types: Sequence[ir.Type], result: ir.Type) -> Operation:
    combine = functions.combination(core, name, result)
    return lambda *operands: reduce(combine, operands[-1], *operands[:-1])  # a start may come first


@define("ptrmask", "ptrs(ptrs, ints)")
def _mask_pointer(machine: Machine, pointer: Value, mask: Value) -> Value:
    if type(pointer) is tuple:
        return tuple(map(partial(_mask_pointer, machine), pointer, mask))
    if type(pointer) is not Pointer or not isinstance(mask, int):
        return POISON if POISON in (pointer, mask) else UNDEF
    cleared = ~machine.integer(mask) & (1 << width(machine.argument_types[1])) - 1
    if pointer.object is not None and cleared >= pointer.object.align:
        machine.note_choice("address")
    return pointer + -(pointer.address & cleared)


def copy_memory(
    may_overlap: bool,
    machine: Machine,
    target: Value,
    source: Value,
    size: Value,
    volatile: int = 0,
) -> Value:
    size = machine.integer(size)
    cells = machine.read(source, size, volatile=bool(volatile))
    is_same_object = type(target) is Pointer and size and target.object is source.object
    if is_same_object and not may_overlap and 0 < abs(target.address - source.address) < size:
        machine.undefined("overlap", f"{size} bytes at {target} overlap those at {source}")
    machine.write(target, cells, volatile=bool(volatile))
    return target


@define("memset memset.inline", "void(ptr, i8, int, constant)")
def set_memory(
    machine: Machine, target: Value, byte: Value, size: Value, volatile: int = 0
) -> Value:
    cell = machine._executor.codecs[ir.IntType(8)].encode(byte)[0]
    # A wild size must fault, and not first fill the host's memory.
    room = target.object.size if type(target) is Pointer and target.object else 0
    size = min(machine.integer(size), max(room, 1 << 16) + 1)
    machine.write(target, [cell] * size, volatile=bool(volatile))
    return target


def _lifetime(starts: bool, machine: Machine, *arguments: Value) -> None:
    pointer = arguments[-1]  # before LLVM 22 a size comes first
    target = pointer.object if type(pointer) is Pointer else None
    if target is None or target.is_freed or target.is_constant:
        return
    machine._memory.remember(target)
    is_whole_alloca = target.kind == "stack" and not pointer.offset
    target.cells[:] = [UNDEF if starts and is_whole_alloca else POISON] * target.size
    if is_whole_alloca:
        target.is_live, target._invariant = starts, None


@define("invariant.start", "ptr(constant, ptr)")
def _start_invariant(machine: Machine, size: int, pointer: Value) -> Value:
    if type(pointer) is Pointer:
        machine._memory.mark_invariant(pointer, min(size, pointer.dereferenceable), always=False)
    return NULL


@define("invariant.end", "void(ptr, constant, ptr)")
def _end_invariant(machine: Machine, start: Value, size: int, pointer: Value) -> None:
    if type(pointer) is Pointer and pointer.object and pointer.object._invariant:
        end = pointer.offset + min(size, pointer.dereferenceable)
        pointer.object._invariant.difference_update(range(pointer.offset, end))


@define("stacksave", "ptr()")
def _save_stack(machine: Machine) -> Pointer:
    return Pointer(None, len(machine._executor.calling_frame().stack) + 1)


@define("stackrestore", "void(ptr)")
def _restore_stack(machine: Machine, mark: Value) -> None:
    if type(mark) is not Pointer or mark.object or mark.is_null:
        machine.undefined("stackrestore", f"{mark} did not come from llvm.stacksave")
    stack = machine._executor.calling_frame().stack
    while len(stack) >= mark.address:
        machine._memory.release(stack.pop())


def promise_offset(layout: ir.DataLayout, align: int, is_from_promise: int) -> int:
    """A coroutine's frame starts with two function pointers, and its promise comes next."""
    header = 2 * (layout.alloc_size(ir.PointerType()) or 0)
    offset = header + -header % max(align, 1)
    return -offset if is_from_promise else offset


@define("coro.promise", "ptr(ptr, constant, constant)")
def _promise(machine: Machine, pointer: Value, align: int, is_from_promise: int) -> Value:
    if type(pointer) is not Pointer:
        return POISON
    moved = pointer + promise_offset(machine.data_layout, align, is_from_promise)
    return moved if pointer.is_in_bounds and moved.is_in_bounds else POISON


@define("swift.async.context.addr", "ptr()")
def _async_context(machine: Machine) -> Pointer:
    """The slot is part of the caller's frame, and starts with its `swiftasync` argument."""
    frame = machine._executor.calling_frame()
    if frame.context is None:
        caller, codec = frame.activation, machine._executor.codecs[ir.PointerType()]
        given = (
            caller.arguments[a.index] for a in caller.function.arguments if a.has("swiftasync")
        )
        slot = frame.context = machine._memory.allocate("stack", codec.size, codec.size, 0)
        slot.owner, slot.cells[:] = caller, codec.encode(next(given, NULL))
    return start_of(frame.context)


@define("assume", "void(int)")
def _assume(machine: Machine, condition: Value) -> None:
    if not machine._core.require_integer(condition, "assume", "llvm.assume needs a value"):
        machine.undefined("assume", "the condition is false")


@define("objectsize", "int(ptr, constant, ...)")
def _object_size(machine: Machine, pointer: Value, is_minimum: int, *options: int) -> int:
    """The answer "unknown" is always allowed, but an optimiser may know better."""
    machine.note_choice("llvm.objectsize")
    return 0 if is_minimum else (1 << width(machine.activation.function.return_type)) - 1


@define("is.constant", "int(any)")
def _is_constant(machine: Machine, value: Value) -> int:
    machine.note_choice("llvm.is.constant")
    return 0


def _lanes(machine: Machine, pointers: Value, mask: Value, vector: ir.Type) -> list[Value]:
    """The address of each lane of a masked access, or None where the mask is off."""
    size = machine.data_layout.store_size(vector.scalar) or 0
    if type(pointers) is not tuple:
        if isinstance(vector.scalar, ir.IntType) and vector.scalar.bits % 8:
            machine.unsupported(f"a masked access of {vector}, whose lanes share bytes")
        is_valid = type(pointers) is Pointer
        count = len(members(vector) or ())
        pointers = [pointers + lane * size if is_valid else pointers for lane in range(count)]
    return [p if machine.integer(bit) else None for p, bit in zip(pointers, mask, strict=True)]


@define("masked.load", "vector(ptr, bools, vector) or vector(ptr, int, bools, vector)")
@define("masked.gather", "vector(ptrs, bools, vector) or vector(ptrs, int, bools, vector)")
def _masked_load(machine: Machine, pointers: Value, *rest: Value) -> Value:
    vector = machine.activation.function.return_type
    *_, mask, fallback = rest  # before LLVM 22 an alignment comes first
    return tuple(
        old if pointer is None else machine.load(vector.scalar, pointer)
        for pointer, old in zip(_lanes(machine, pointers, mask, vector), fallback, strict=True)
    )


@define("masked.store", "void(vector, ptr, bools) or void(vector, ptr, int, bools)")
@define("masked.scatter", "void(vector, ptrs, bools) or void(vector, ptrs, int, bools)")
def _masked_store(machine: Machine, values: Value, pointers: Value, *rest: Value) -> None:
    vector = machine.argument_types[0]
    for pointer, value in zip(_lanes(machine, pointers, rest[-1], vector), values, strict=True):
        if pointer is not None:
            machine.store(vector.scalar, value, pointer)


@define("sideeffect", "void()")
def _side_effect(machine: Machine) -> None:
    machine._core.interactions += 1


@define("expect expect.with.probability annotation ptr.annotation ssa.copy", "any(any, ...)")
@define("threadlocal.address launder.invariant.group strip.invariant.group", "any(any, ...)")
@define("arithmetic.fence", "any(any, ...)")
def _first(machine: Machine, value: Value, *rest: Value) -> Value:
    return value


@define("donothing prefetch var.annotation pseudoprobe fake.use va_end", "void(...)")
@define("experimental.noalias.scope.decl", "void(...)")
@define("experimental.convergence.entry experimental.convergence.anchor", "token()")
@define("experimental.convergence.loop", "token()")
def _nothing(machine: Machine, *arguments: Value) -> None:
    return None


@define("nvvm.barrier0 amdgcn.s.barrier", "void()")
@define("nvvm.barrier.cta.sync.aligned.all", "void(int)")
def _barrier(machine: Machine, number: Value = 0) -> None:
    machine.barrier(machine.integer(number), skip_finished=True)


def _add_each(
    names: str, prototype: str, build: Callable[..., Operation], spelling: str = "{}"
) -> None:
    """Pure intrinsics that `build` makes from their names."""
    for name in names.split():
        add(spelling.format(name), prototype, pure(partial(build, name)))


_add_each("ctpop bswap bitreverse", "ints(ints)", _integer)
_add_each("abs ctlz cttz", "ints(ints, constant)", _integer)
_add_each("smax smin umax umin", "ints(ints, ints)", _integer)
_add_each("sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat", "ints(ints, ints)", _integer)
_add_each("fshl fshr", "ints(ints, ints, ints)", _integer)
_add_each("scmp ucmp", "other_ints(ints, ints)", _integer)
_add_each(
    "sadd uadd ssub usub smul umul", "{ints, bools}(ints, ints)", _checked, "{}.with.overflow"
)
_add_each("fptosi fptoui", "ints(floats)", _saturating, "{}.sat")
_add_each("add mul and or xor smax smin umax umin", "int(vector)", _reduction, "vector.reduce.{}")
_add_each("fadd fmul", "float(float, vector)", _reduction, "vector.reduce.{}")
_add_each("fmax fmin fmaximum fminimum", "float(vector)", _reduction, "vector.reduce.{}")
for _name, _count in functions.FLOAT_FUNCTIONS.items():
    _add_each(_name, uniform("floats", _count), float_builder)
add("is.fpclass", "bools(floats, constant)", pure(_class_test))
add("vector.reverse", "vector(vector)", lambda machine, lanes: lanes[::-1])
add("memcpy memcpy.inline", "void(ptr, ptr, int, constant)", partial(copy_memory, False))
add("memmove", "void(ptr, ptr, int, constant)", partial(copy_memory, True))
add("lifetime.start", "void(ptr) or void(int, ptr)", partial(_lifetime, True))
add("lifetime.end", "void(ptr) or void(int, ptr)", partial(_lifetime, False))
add("va_start", "void(ptr)", varargs.start)
add("va_copy", "void(ptr, ptr)", varargs.copy)
add("trap debugtrap ubsantrap", "void(...)", lambda machine, *_: machine.exit(_SIGILL))
add("eh.typeid.for", "int(ptr)", lambda machine, type_info: machine._executor.selectors[type_info])
add("nvvm.read.ptx.sreg.tid.x amdgcn.workitem.id.x", "int()", lambda machine: machine.thread)
add("nvvm.read.ptx.sreg.ntid.x", "int()", lambda machine: machine.threads)
