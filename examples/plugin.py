"""An attribute and a pass, for `attributor COMMAND --load examples/plugin.py`."""

from attributor.attributes import functions, live_instructions
from attributor.engine import FLAG, attribute
from attributor.ir import Call
from attributor.passes import Option, Pass
from attributor.rewrites import Remark


@attribute(FLAG, positions=functions)
def leaf(q, function):
    """The function makes no call."""
    for instruction in live_instructions(q, function):
        if isinstance(instruction, Call):
            q.give_up("it makes a call", at=instruction)
    return True


def inline_leaves(module, context):
    for function, is_leaf in context.solve(module, [leaf]).values(leaf).items():
        if is_leaf and len(list(function.instructions())) <= context.options["leaf-size"]:
            if not function.has("optnone"):
                function.attributes = function.attributes.without("noinline").with_("alwaysinline")
                message, place = f"{function.source_name} is now alwaysinline", function.location
                context.remark(
                    Remark("passed", "inline-leaves", "Leaf", function.name, message, place)
                )


INLINE_LEAVES = Pass(
    "inline-leaves",
    inline_leaves,
    summary="ask LLVM to inline the small functions that make no call",
    options=[Option("leaf-size", int, 10, "the most instructions in such a function")],
)
