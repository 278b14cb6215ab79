"""Can what a source returns reach a sink? See docs/how-to/write-an-attribute.md."""

from attributor.attributes import callees, functions, inflows, live_instructions, values
from attributor.engine import FLAG, attribute
from attributor.ir import Alloca, Call, GlobalVariable

SOURCES, SINKS = {"getenv"}, {"system", "popen"}


@attribute(FLAG, positions=values)
def untainted(q, value):
    """Nothing that a source returned flows into the value, or into what it points to."""
    if isinstance(value, Call) and any(f.name in SOURCES for f in callees(q, value)):
        q.give_up("a source returns it")
    if isinstance(value, Alloca) or (isinstance(value, GlobalVariable) and not value.is_constant):
        q.give_up("it points to memory that can be written")
    return all(q.require(untainted, each) for each in inflows(q, value))


@attribute(FLAG, positions=functions)
def safe(q, function):
    """The function itself passes only untainted values to sinks."""
    for call in live_instructions(q, function):
        if isinstance(call, Call) and any(f.name in SINKS for f in callees(q, call)):
            for argument in call.arguments:
                q.require(untainted, argument)
    return True
