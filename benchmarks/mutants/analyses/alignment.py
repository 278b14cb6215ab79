"""How many low bits of each pointer are zero, as an attribute with a numeric lattice."""

from attributor import ir
from attributor.attributes import inherit, values
from attributor.engine import BoundedInteger, attribute
from attributor.interpreter import Pointer
from attributor.testing import values_at

MOST = 32


def low_zeros(number):
    return MOST if number == 0 else min((number & -number).bit_length() - 1, MOST)


def index_zeros(index):
    match index:
        case ir.BinaryOp("mul", _, ir.ConstantInt() as factor):
            return low_zeros(factor.value)
        case ir.BinaryOp("shl", _, ir.ConstantInt() as amount):
            return amount.value
    return 0


def zeros_of(q, pointer):
    match pointer:
        case ir.ConstantNull():
            return MOST
        case ir.GlobalVariable() if pointer.align and pointer.is_local:
            return low_zeros(pointer.align)
        case ir.Constant():
            return 0
    return q.get(alignment, pointer)


def after_indexing(q, gep):
    offset = q.program.data_layout.gep_offset(gep.source_type, gep.indices)
    if offset is None:
        return 0
    constant, scaled = offset
    found = min(zeros_of(q, gep.pointer), low_zeros(constant))
    for index, stride in scaled:
        found = min(found, low_zeros(stride) + index_zeros(index))
    return found


@attribute(BoundedInteger(best=MOST, worst=0), positions=values)
def alignment(q, value):
    if not isinstance(value.type, ir.PointerType):
        return 0
    match value:
        case ir.Alloca():
            return low_zeros(value.align or 1)
        case ir.GetElementPtr():
            return after_indexing(q, value)
        case ir.Cast("inttoptr", ir.ConstantInt() as address):
            return low_zeros(address.value)
        case ir.Cast("inttoptr", ir.BinaryOp("and", _, ir.ConstantInt() as mask)):
            return low_zeros(mask.value)
        case ir.Argument() if value.has("align"):
            return low_zeros(value.attributes["align"])
        case ir.Call(ir.Function(name="llvm.ptrmask.p0.i64"), [base, ir.ConstantInt() as mask]):
            return max(zeros_of(q, base), low_zeros(mask.value))
        case ir.Select():
            return min(zeros_of(q, value.if_true), zeros_of(q, value.if_false))
    return inherit(q, alignment, value, lambda source, place: zeros_of(q, source))


def misaligned(run, position, zeros):
    for seen in values_at(run, position):
        if not isinstance(position.type, ir.PointerType):
            yield f"{seen}, which is no pointer"
        elif isinstance(seen.value, Pointer) and seen.value.address % (1 << zeros):
            yield f"{seen}, at the address {seen.value.address:#x}"


ORACLES = {alignment: misaligned}
