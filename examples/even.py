"""A small rule with its oracle, for `attributor check --load examples/even.py --mutate`."""

from attributor import ir
from attributor.attributes import values
from attributor.engine import FLAG, attribute
from attributor.testing import value_oracle


@attribute(FLAG, positions=values)
def even(q, value):
    match value:
        case ir.BinaryOp("shl", _, ir.ConstantInt() as amount):
            return amount.value > 0
        case ir.Call(ir.Function(name="twice")):
            return True
    return False


ORACLES = {even: value_oracle(lambda holds, value, type: value % 2 == 0)}
