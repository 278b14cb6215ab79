"""The function of its operands that a pure instruction or a constant expression computes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import repeat
from operator import getitem

from attributor import ir

from ..errors import Unsupported
from ..machine.core import Core
from ..values import NULL, POISON, UNDEF, Chosen, Pointer, Value, identical, is_well_defined
from . import denormals, floats, integers, pointers
from .codecs import Codecs, members
from .floats import format_of
from .integers import Operation, is_undef


def width(type: ir.Type) -> int:
    scalar = type.scalar
    if not isinstance(scalar, ir.IntType):
        raise Unsupported(f"the type {type} where an integer is needed")
    return scalar.bits


def space_of(type: ir.Type) -> int:
    scalar = type.scalar
    return scalar.address_space if isinstance(scalar, ir.PointerType) else 0


def lanewise(scalar: Operation, type: ir.Type) -> Operation:
    """Apply to each lane if `type` is a vector. A scalar operand stands for all its lanes."""
    if not isinstance(type, ir.VectorType):
        return scalar
    count = len(members(type) or ())
    return lambda *operands: tuple(
        map(scalar, *[v if isinstance(v, tuple) else repeat(v, count) for v in operands])
    )


class Operations:
    def __init__(self, core: Core) -> None:
        self._core, self.codecs, self._layout = core, Codecs(core), core.layout

    def of(self, node: ir.Instruction | ir.ConstantExpr) -> Operation:
        operands, core = node.operands, self._core
        match node.opcode:
            case "bitcast":
                return self._bitcast(operands[0].type, node.type)
            case "select":
                return self._select(operands[0].type, node.type, node.flags)
            case "freeze":
                return self._freeze(node.type)
            case "extractvalue" | "insertvalue":
                assert isinstance(node, ir.ExtractValue | ir.InsertValue)
                path = node.indices
                if node.opcode == "insertvalue":
                    return lambda aggregate, value: _inserted(aggregate, path, value)
                return lambda aggregate: reduce(getitem, path, aggregate)
            case "extractelement" | "insertelement":
                return _element_access(core, width(operands[-1].type))
            case "shufflevector":
                return lambda a, b, mask: tuple(
                    (a + b)[lane] if type(lane) is int else POISON for lane in mask
                )
        return lanewise(self._scalar(node), node.type)

    def _scalar(self, node: ir.Instruction | ir.ConstantExpr) -> Operation:
        core, opcode, flags = self._core, node.opcode, node.flags
        source, result = node.operands[0].type.scalar, node.type.scalar
        pointer_bits = self._layout.pointer_bits
        predicate = getattr(node, "predicate", "")
        match opcode:
            case "getelementptr":
                element = getattr(node, "source_type")  # noqa: B009
                indices = node.operands[1:]
                return pointers.element_pointer(core, element, indices, space_of(source), flags)
            case "icmp" if isinstance(source, ir.PointerType):
                return pointers.compare(core, predicate, source.address_space, flags)
            case "icmp":
                return integers.compare(core, predicate, width(source), flags)
            case "trunc" | "zext" | "sext":
                return integers.resize(core, opcode, width(source), width(result), flags)
            case "ptrtoint" | "ptrtoaddr":
                old, new = pointer_bits(space_of(source)), width(result)
                return lambda p: pointers.to_integer(core, p, old, new, opcode == "ptrtoint")
            case "inttoptr":
                new = pointer_bits(space_of(result))
                return lambda value: pointers.from_integer(core, value, new)
            case "addrspacecast":
                return pointers.cast_address_space(core, space_of(result))
            case "sitofp" | "uitofp":
                is_signed = opcode[0] == "s"
                format = format_of(result)
                return floats.from_integer(core, format, width(source), is_signed, flags)
            case "fptosi" | "fptoui":
                return floats.to_integer(format_of(source), width(result), opcode == "fptosi")
            case "fptrunc" | "fpext":
                format = format_of(source)
                convert = floats.on_numbers(core, lambda n: n, format, format_of(result))
                convert = self._in_mode(node, convert)
                return floats.with_flags(core, convert, flags, format_of(result), is_select=True)
        if isinstance(source, ir.IntType):
            return integers.binary(core, opcode, source.bits, flags)
        format = format_of(source)
        if opcode == "fcmp":
            plain = floats.compare(core, predicate, format)
        else:
            is_unary = opcode == "fneg"
            plain = floats.negate(format) if is_unary else floats.binary(core, opcode, format)
        plain = plain if opcode == "fneg" else self._in_mode(node, plain)
        return floats.with_flags(core, plain, flags, format)

    def _in_mode(self, node: ir.Instruction | ir.ConstantExpr, plain: Operation) -> Operation:
        if isinstance(node, ir.Instruction) and denormals.states_a_mode(node.function):
            source = node.operands[0].type.scalar
            return denormals.flushing(self._core, plain, source, node.type.scalar)
        return plain

    def argument_flags(self, call: ir.Call, type: ir.Type) -> Operation | None:
        """From an argument of this type and the result, to the result that the flags leave."""
        is_alike = getattr(type, "count", None) == getattr(call.type, "count", None)
        if not (call.flags and is_alike and isinstance(type.scalar, ir.FloatType)):
            return None
        check = floats.with_flags(self._core, lambda v: v, call.flags, format_of(type.scalar))
        return lanewise(lambda given, result: POISON if check(given) is not given else result, type)

    def result_flags(self, type: ir.Type, flags: frozenset[str]) -> Operation | None:
        """What the fast-math flags of a `phi`, `select` or call do to its value."""
        if not flags or not isinstance(type.scalar, ir.FloatType):
            return None
        format = format_of(type.scalar)
        return lanewise(floats.with_flags(self._core, lambda v: v, flags, format, True), type)

    def equality(self, type: ir.Type) -> Operation:
        if isinstance(type, ir.PointerType):
            return pointers.compare(self._core, "eq", type.address_space, frozenset())
        return integers.compare(self._core, "eq", width(type), frozenset())

    def _bitcast(self, source: ir.Type, result: ir.Type) -> Operation:
        if source is result:
            return lambda value: value
        encode, decode = self.codecs[source].encode, self.codecs[result].decode
        return lambda value: decode(list(encode(value)))

    def _select(self, condition: ir.Type, result: ir.Type, flags: frozenset[str]) -> Operation:
        core = self._core
        bits = result.scalar.bits if isinstance(result.scalar, ir.IntType) else 0

        def select(which: Value, yes: Value, no: Value) -> Value:
            if type(which) is int:
                return yes if which else no
            if type(yes) is tuple and not isinstance(which, int):
                which = which if which is POISON else core.settle(which, 1)
                return tuple(map(select, repeat(which), yes, no))
            if which is POISON or (is_undef(which) and POISON in (yes, no)):
                return POISON
            if bits and isinstance(yes, int) and isinstance(no, int):
                operands = (which, yes, no)
                if is_undef(which):  # `lift` would try it at the width of the others
                    operands = (integers.with_undef(0, 1, bits), yes, no)
                return integers.lift(core, select, operands, bits, bits, is_total=True)
            if is_undef(which) and UNDEF in (yes, no):
                return UNDEF
            return yes if identical(yes, no) or core.settle(which, 1) else no

        chosen = lanewise(select, condition)
        check = self.result_flags(result, flags)
        return chosen if check is None else lambda *operands: check(chosen(*operands))

    def _freeze(self, value_type: ir.Type) -> Operation:
        core = self._core

        def freeze(value: Value, type: ir.Type = value_type) -> Value:
            if is_well_defined(value):
                return value
            if (parts := members(type)) is not None:
                return tuple(map(freeze, value, parts))
            if isinstance(type, ir.IntType):
                return Chosen(core.resolve(value, type.bits), "freeze")
            core.note_choice("freeze")
            if isinstance(type, ir.PointerType):
                return Pointer(None, 1) if core.pick(1) else NULL
            format = format_of(type)
            return format.from_bits(core.pick(format.bits))

        return freeze


def _inserted(aggregate: Value, path: Sequence[int], value: Value) -> Value:
    if not path:
        return value
    index = path[0]
    member = _inserted(aggregate[index], path[1:], value)
    return (*aggregate[:index], member, *aggregate[index + 1 :])


def _element_access(core: Core, index_bits: int) -> Operation:
    """`extractelement`, or with a value before the index `insertelement`."""

    def access(vector: Value, *rest: Value) -> Value:
        *value, index = rest
        if index is POISON or max(integers.samples(core, index, index_bits)) >= len(vector):
            return (POISON,) * len(vector) if value else POISON
        lane = core.settle(index, index_bits)
        return _inserted(vector, [lane], value[0]) if value else vector[lane]

    return access
