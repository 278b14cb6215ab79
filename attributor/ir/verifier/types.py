"""The verifier's typing rules: what one instruction or constant demands of its operands.

These run once for every instruction of a module, so they index `operands` and do not go through
the properties that name them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from attributor.ir.model.calls import Call, CallBr, Invoke
from attributor.ir.model.constants import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantSplat,
    Poison,
    Undef,
    ZeroInitializer,
    uniform_integer,
)
from attributor.ir.model.control import Branch, IndirectBr, LandingPad, Return, Switch
from attributor.ir.model.operations import (
    Alloca,
    AtomicRMW,
    BinaryOp,
    Cast,
    CmpXchg,
    ExtractElement,
    FCmp,
    Fence,
    GetElementPtr,
    ICmp,
    InsertElement,
    Load,
    MemoryAccess,
    Phi,
    Select,
    ShuffleVector,
    Store,
    UnaryOp,
)
from attributor.ir.model.types import (
    I1,
    TOKEN,
    VOID,
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    TargetType,
    Type,
    VectorType,
    X86Type,
    parts_first,
    shaped_like,
)
from attributor.ir.model.values import Value
from attributor.ir.parse.constants import ORDERINGS, PREDICATES
from attributor.ir.target.layout import DataLayout

_FLOAT_OPCODES = frozenset({"fneg", "fadd", "fsub", "fmul", "fdiv", "frem"})
_LOAD_ORDERINGS = ORDERINGS - {"release", "acq_rel"}
_STORE_ORDERINGS = ORDERINGS - {"acquire", "acq_rel"}
_UPDATE_ORDERINGS = ORDERINGS - {"unordered"}
# The kind of the source, the kind of the result, and the sign of the change in width.
_CASTS: dict[str, tuple[type[Type], type[Type], int | None]] = {
    "trunc": (IntType, IntType, -1),
    "zext": (IntType, IntType, 1),
    "sext": (IntType, IntType, 1),
    "fptrunc": (FloatType, FloatType, -1),
    "fpext": (FloatType, FloatType, 1),
    "fptoui": (FloatType, IntType, None),
    "fptosi": (FloatType, IntType, None),
    "uitofp": (IntType, FloatType, None),
    "sitofp": (IntType, FloatType, None),
    "ptrtoint": (PointerType, IntType, None),
    "ptrtoaddr": (PointerType, IntType, None),
    "inttoptr": (IntType, PointerType, None),
    "addrspacecast": (PointerType, PointerType, None),
}
_UNSIZED, _FIXED, _SCALABLE = range(3)


class Fault(Exception):
    """A broken rule. Whoever catches it knows the place."""


def mismatch(what: str, expected: object, found: Type) -> Fault:
    return Fault(f"{what} must be {expected}, not {found}")


class TypeRules:
    """Each check raises `Fault`. An instance remembers what it has worked out about types."""

    def __init__(self, layout: DataLayout) -> None:
        self._layout = layout
        self._sizes: dict[Type, int] = {}
        self._valid_casts: set[tuple[str, Type, Type]] = set()

    def is_scalable(self, type: Type) -> bool:
        return self._size_class(type) == _SCALABLE

    def require_sized(self, type: Type, what: str) -> None:
        if not (self._sizes.get(type) or self._size_class(type)):
            raise Fault(f"{what} needs a type with a size, and {type} has none")

    def _size_class(self, root: Type) -> int:
        sizes = self._sizes
        for type in parts_first(root, sizes.__contains__):
            if isinstance(type, VectorType):
                sizes[type] = _SCALABLE if type.scalable else _FIXED
            elif isinstance(type, ArrayType | StructType) and not getattr(type, "is_opaque", False):
                members = {sizes[member] for member in type.contained}
                mixed = _SCALABLE in members and len(set(type.contained)) > 1
                unsized = mixed or _UNSIZED in members
                sizes[type] = _UNSIZED if unsized else max(members, default=_FIXED)
            else:
                has_size = isinstance(
                    type, IntType | FloatType | PointerType | X86Type | TargetType
                )
                sizes[type] = _FIXED if has_size else _UNSIZED
        return sizes[root]

    def constant(self, constant: Constant) -> None:
        """Check the outermost level of a constant."""
        match constant:
            case ConstantAggregate():
                _check_aggregate(constant.type, constant.operands)
            case ConstantSplat() if constant.element.type is not constant.type.element:
                raise mismatch("the element", constant.type.element, constant.element.type)
            case ConstantExpr("getelementptr"):
                self.element_pointer(constant)
            case ConstantExpr(opcode) if opcode in _CASTS or opcode == "bitcast":
                self.cast(constant)
            case ConstantExpr(
                "add" | "sub" | "mul" | "shl" | "lshr" | "ashr" | "and" | "or" | "xor"
            ):
                self.arithmetic(constant)

    def arithmetic(self, operation: UnaryOp | BinaryOp | ConstantExpr) -> None:
        type, operands, opcode = operation.type, operation.operands, operation.opcode
        if operands[0].type is not type or operands[-1].type is not type:
            raise Fault(f"the operands and the result of '{opcode}' must have one type")
        if opcode in _FLOAT_OPCODES:
            if not isinstance(type.scalar, FloatType):
                raise mismatch(f"the operands of '{opcode}'", "floating-point", type)
        elif not isinstance(type, IntType) and not isinstance(type.scalar, IntType):
            raise mismatch(f"the operands of '{opcode}'", "integers", type)

    def compare(self, compare: ICmp | FCmp) -> None:
        left, right = compare.operands
        if right.type is not left.type:
            raise mismatch("the second operand", left.type, right.type)
        if isinstance(compare, ICmp):
            if not isinstance(left.type.scalar, (IntType, PointerType)):
                raise mismatch("the operands of 'icmp'", "integers or pointers", left.type)
        elif not isinstance(left.type.scalar, FloatType):
            raise mismatch("the operands of 'fcmp'", "floating-point", left.type)
        if compare.predicate not in PREDICATES[compare.opcode]:
            raise Fault(f"'{compare.predicate}' is not a predicate of '{compare.opcode}'")

    def cast(self, cast: Cast | ConstantExpr) -> None:
        key = opcode, source, result = cast.opcode, cast.operands[0].type, cast.type
        if key in self._valid_casts:
            return
        if not _can_cast(opcode, source, result):
            raise Fault(f"'{opcode}' cannot turn {source} into {result}")
        if opcode == "ptrtoaddr" and isinstance(pointer := source.scalar, PointerType):
            address = IntType(self._layout.index_bits(pointer.address_space))
            if result.scalar is not address:
                raise mismatch("the result of 'ptrtoaddr'", address, result.scalar)
        self._valid_casts.add(key)

    def select(self, select: Select) -> None:
        condition, if_true, if_false = select.operands
        if if_false.type is not if_true.type:
            raise mismatch("the second choice", if_true.type, if_false.type)
        if if_true.type is TOKEN:
            raise Fault("'select' cannot choose between tokens")
        if condition.type is not I1 and condition.type is not shaped_like(select.type, I1):
            raise mismatch("the condition", "i1, or one i1 for each lane", condition.type)

    def phi(self, phi: Phi) -> None:
        type = phi.type
        if type is TOKEN or type is VOID:
            raise Fault(f"a phi cannot have the type {type}")
        for value in phi.operands:
            if value.type is not type:
                raise mismatch(f"the incoming value {value.reference}", type, value.type)

    def vector_element(self, access: ExtractElement | InsertElement) -> None:
        vector, index = access.operands[0].type, access.operands[-1].type
        if not isinstance(index, IntType):
            raise mismatch("the index", "an integer", index)
        if isinstance(access, InsertElement) and access.value.type is not vector.scalar:
            raise mismatch("the element", vector.scalar, access.value.type)

    def shuffle(self, shuffle: ShuffleVector) -> None:
        left, right, mask = shuffle.operands
        vector, lanes = left.type, mask.type
        assert isinstance(vector, VectorType)
        assert isinstance(lanes, VectorType)
        if right.type is not vector:
            raise mismatch("the second operand", vector, right.type)
        if lanes.element is not IntType(32) or lanes.scalable != vector.scalable:
            raise mismatch("the mask", "a vector of i32, scalable if the operands are", lanes)
        if not isinstance(mask, Constant):
            raise Fault("the mask must be a constant")
        if isinstance(mask, ZeroInitializer | Undef | Poison):
            return
        limit = 1 if vector.scalable else 2 * vector.count
        for lane in mask.operands:
            if isinstance(lane, ConstantInt) and lane.value >= limit:
                raise Fault(f"the mask picks lane {lane.value}, but the last is {limit - 1}")

    def alloca(self, alloca: Alloca) -> None:
        self.require_sized(alloca.allocated_type, "'alloca'")
        if alloca.operands and not isinstance(alloca.operands[0].type, IntType):
            raise mismatch("the number of elements", "an integer", alloca.operands[0].type)
        check_alignment(alloca._align)

    def element_pointer(self, gep: GetElementPtr | ConstantExpr) -> None:
        operands, type = gep.operands, gep.source_type
        assert type is not None
        if not isinstance(gep.type, PointerType):
            _check_pointer_vector(gep.type, operands)
        size = self._sizes.get(type) or self._size_class(type)
        if size != _FIXED and (len(operands) > 1 or isinstance(gep, GetElementPtr)):
            self.require_sized(type, "'getelementptr'")
            if isinstance(type, StructType):
                raise Fault("'getelementptr' cannot index a struct of scalable vectors")
        for position in range(1, len(operands)):
            index = operands[position]
            if not isinstance(index.type, IntType) and not isinstance(index.type.scalar, IntType):
                raise mismatch("an index", "an integer", index.type)
            if position == 1:
                continue
            if isinstance(type, StructType):
                type = _field(type, index)
            elif isinstance(type, (ArrayType, VectorType)):
                type = type.element
            else:
                raise Fault(f"too many indices: {type} has no members")

    def load(self, load: Load) -> None:
        self._access(load, load.operands[0].type, load.type, _LOAD_ORDERINGS)

    def store(self, store: Store) -> None:
        value, pointer = store.operands
        self._access(store, pointer.type, value.type, _STORE_ORDERINGS)

    def update(self, update: AtomicRMW) -> None:
        type, what = update.value.type, f"the value of 'atomicrmw {update.operation}'"
        if update.operation == "xchg":
            if not isinstance(type, IntType | FloatType | PointerType):
                raise mismatch(what, "an integer, a floating-point number or a pointer", type)
        elif update.operation.startswith("f"):
            if not isinstance(type.scalar, FloatType):
                raise mismatch(what, "floating-point", type)
        elif not isinstance(type, IntType):
            raise mismatch(what, "an integer", type)
        self._access(update, update.pointer.type, type, _UPDATE_ORDERINGS)

    def exchange(self, exchange: CmpXchg) -> None:
        type = exchange.expected.type
        if exchange.replacement.type is not type:
            raise mismatch("the new value", type, exchange.replacement.type)
        if not isinstance(type, IntType | PointerType):
            raise mismatch("the values of 'cmpxchg'", "integers or pointers", type)
        if exchange.failure_ordering not in _LOAD_ORDERINGS & _UPDATE_ORDERINGS:
            raise Fault(f"a failed 'cmpxchg' cannot have the ordering {exchange.failure_ordering}")
        self._access(exchange, exchange.pointer.type, type, _UPDATE_ORDERINGS)

    def _access(
        self, access: MemoryAccess, pointer: Type, type: Type, orderings: frozenset[str]
    ) -> None:
        if not isinstance(pointer, PointerType):
            raise mismatch("the address", "a pointer", pointer)
        if not self._sizes.get(type):
            self.require_sized(type, f"'{access.opcode}'")
        check_alignment(access._align)
        if access.ordering is None:
            return
        if access.ordering not in orderings:
            raise Fault(f"'{access.opcode}' cannot have the ordering {access.ordering}")
        if access._align is None and isinstance(access, Load | Store):
            raise Fault(f"an atomic '{access.opcode}' must state its alignment")
        scalar = type.scalar
        if not isinstance(scalar, IntType | FloatType | PointerType) or self.is_scalable(type):
            raise Fault(f"{type} cannot be accessed atomically")
        if isinstance(scalar, PointerType):
            bits = self._layout.pointer_bits(scalar.address_space)
        else:
            bits = scalar.bits
        bits *= _lanes(type)[0]
        if bits < 8 or bits & bits - 1:
            raise Fault(f"an atomic access takes a power of two of bytes, not {bits} bits")

    def fence(self, fence: Fence) -> None:
        if fence.ordering == "monotonic" or fence.ordering not in _UPDATE_ORDERINGS:
            raise Fault(f"'fence' cannot have the ordering {fence.ordering}")

    def call(self, call: Call) -> None:
        """The callee's own type may differ: that is valid IR, with undefined behaviour."""
        operands, signature = call.operands, call.function_type
        callee, parameters = operands[-1], signature.parameters
        if not isinstance(callee.type, PointerType):
            raise mismatch("the callee", "a pointer", callee.type)
        count = len(call._argument_attributes)
        if count != len(parameters) and (count < len(parameters) or not signature.variadic):
            raise Fault(f"the call has {count} argument(s), but its type is {signature}")
        position = 0
        for parameter in parameters:
            if operands[position].type is not parameter:
                raise mismatch(f"argument {position + 1}", parameter, operands[position].type)
            position += 1  # noqa: SIM113

    def ret(self, ret: Return) -> None:
        expected = ret.block.function.function_type.result
        found = ret.operands[0].type if ret.operands else VOID
        if found is not expected:
            raise mismatch("the returned value", expected, found)

    def branch(self, branch: Branch) -> None:
        if len(branch.operands) == 3 and branch.operands[0].type is not I1:
            raise mismatch("the condition", I1, branch.operands[0].type)

    def switch(self, switch: Switch) -> None:
        type = switch.condition.type
        if not isinstance(type, IntType):
            raise mismatch("the condition", "an integer", type)
        seen = set()
        for case in switch.operands[2::2]:
            if case.type is not type:
                raise mismatch(f"the case {case.reference}", type, case.type)
            if not isinstance(case, ConstantInt):
                raise Fault(f"the case {case.reference} is not a constant integer")
            if case in seen:
                raise Fault(f"the case {case.reference} appears twice")
            seen.add(case)

    def indirect_branch(self, branch: IndirectBr) -> None:
        if not isinstance(branch.address.type, PointerType):
            raise mismatch("the address", "a pointer", branch.address.type)

    def landing_pad(self, pad: LandingPad) -> None:
        if not pad.operands and not pad.is_cleanup:
            raise Fault("'landingpad' needs a clause or 'cleanup'")
        for kind, value in pad.clauses:
            if not isinstance(value, Constant):
                raise Fault(f"a '{kind}' clause must be a constant")
            if kind == "catch" and not isinstance(value.type, PointerType):
                raise mismatch("a 'catch' clause", "a pointer", value.type)
            if kind == "filter" and not isinstance(value.type, ArrayType):
                raise mismatch("a 'filter' clause", "an array", value.type)


# A class that is not here has its types checked by its constructor, or may take any.
RULES: dict[type, Callable[[TypeRules, Any], None]] = {
    UnaryOp: TypeRules.arithmetic,
    BinaryOp: TypeRules.arithmetic,
    ICmp: TypeRules.compare,
    FCmp: TypeRules.compare,
    Cast: TypeRules.cast,
    Select: TypeRules.select,
    Phi: TypeRules.phi,
    ExtractElement: TypeRules.vector_element,
    InsertElement: TypeRules.vector_element,
    ShuffleVector: TypeRules.shuffle,
    Alloca: TypeRules.alloca,
    GetElementPtr: TypeRules.element_pointer,
    Load: TypeRules.load,
    Store: TypeRules.store,
    AtomicRMW: TypeRules.update,
    CmpXchg: TypeRules.exchange,
    Fence: TypeRules.fence,
    Call: TypeRules.call,
    Invoke: TypeRules.call,
    CallBr: TypeRules.call,
    Return: TypeRules.ret,
    Branch: TypeRules.branch,
    Switch: TypeRules.switch,
    IndirectBr: TypeRules.indirect_branch,
    LandingPad: TypeRules.landing_pad,
}


def check_alignment(align: int | None) -> None:
    if align is not None and (align & align - 1 or align <= 0):
        raise Fault(f"the alignment {align} is not a power of two")


def _check_aggregate(type: Type, elements: Sequence[Value]) -> None:
    if not isinstance(type, StructType | ArrayType | VectorType):
        raise Fault(f"a constant of type {type} cannot list elements")
    count = len(type.fields) if isinstance(type, StructType) else type.count
    if len(elements) != count:
        raise Fault(f"a constant of type {type} needs {count} element(s), not {len(elements)}")
    members = type.fields if isinstance(type, StructType) else [type.element] * count
    for member, element in zip(members, elements, strict=True):
        if element.type is not member:
            raise mismatch(f"the element {element.reference}", member, element.type)


def _check_pointer_vector(result: Type, operands: Sequence[Value]) -> None:
    if not isinstance(result.scalar, PointerType):
        raise mismatch("the base of 'getelementptr'", "a pointer", operands[0].type)
    for value in operands:
        if isinstance(value.type, VectorType) and _lanes(value.type) != _lanes(result):
            raise Fault("the vector operands of 'getelementptr' differ in length")


def _field(struct: StructType, index: Value) -> Type:
    number = uniform_integer(index)
    width = index.type.scalar
    if number is None or not isinstance(width, IntType) or width.bits != 32:
        raise Fault(f"an index into {struct} must be a constant i32")
    if number >= len(struct.fields):
        raise Fault(f"{struct} has no member {number}")
    return struct.fields[number]


def _lanes(type: Type) -> tuple[int, bool]:
    return (type.count, type.scalable) if isinstance(type, VectorType) else (1, False)


def _bits(type: Type) -> int:
    """The width of a number or a vector of numbers, and 0 for anything else."""
    if isinstance(type, X86Type):
        return 64 if type.name == "x86_mmx" else 8192
    scalar = type.scalar
    return scalar.bits * _lanes(type)[0] if isinstance(scalar, IntType | FloatType) else 0


def _can_cast(opcode: str, source: Type, result: Type) -> bool:
    if opcode == "bitcast":
        if isinstance(source.scalar, PointerType):
            return source.scalar is result.scalar and _lanes(source) == _lanes(result)
        if isinstance(source, ArrayType | StructType) or _lanes(source)[1] != _lanes(result)[1]:
            return False
        return source is result or _bits(source) == _bits(result) != 0
    if opcode not in _CASTS or shaped_like(source, result.scalar) is not result:
        return False
    source_kind, result_kind, growth = _CASTS[opcode]
    if not isinstance(source.scalar, source_kind) or not isinstance(result.scalar, result_kind):
        return False
    return source is not result if growth is None else (_bits(result) - _bits(source)) * growth > 0
