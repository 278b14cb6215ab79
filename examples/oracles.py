"""What would contradict untainted.py and stack_depth.py, for `attributor check --load`."""

from collections import Counter

import untainted
from stack_depth import stack

from attributor.interpreter import Allocation, Pointer
from attributor.ir import Alloca
from attributor.testing import calls_at, values_at


def from_a_source(run, position, holds):
    """A pointer remembers its object, so one into what a source allocated came from that source."""
    made = [call for call in run.calls if call.function.name in untainted.SOURCES]
    for seen in values_at(run, position):
        if isinstance(seen.value, Pointer) and (target := seen.value.object):
            if any(each.object is target for call in made for each in call.events_of(Allocation)):
                yield seen


def deeper(run, function, bound):
    """Each alloca after which the frames from this call down hold more than the bound."""
    for call in calls_at(run, function):
        frames = Counter()
        for event in call.events_of(Allocation):
            if isinstance(event.instruction, Alloca):
                frames[frame := event.activation] += event.object.size
                used = frames[frame]
                while frame is not call:
                    used += frames[frame := frame.parent]
                if used > bound:
                    yield f"{used} bytes are in use once it {event}"


ORACLES = {untainted.untainted: from_a_source, stack: deeper}
