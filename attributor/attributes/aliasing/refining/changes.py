"""What may change an object: an instruction, a call with all that it runs, or other code.

Other code is what no call in sight leads to: unknown code, a callback, or another thread. These
summaries go by `points_to`, and let a walk pass over most calls.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from attributor import ir
from attributor.attributes.aliasing import callees
from attributor.attributes.aliasing.cells import Privacy
from attributor.attributes.aliasing.overlap import may_stand_for
from attributor.attributes.aliasing.points_to import callees_of, modelled, targets_of
from attributor.attributes.aliasing.refining.contexts import all_callers, is_followed, is_main
from attributor.attributes.aliasing.refining.instances import only_under_main
from attributor.attributes.aliasing.targets import UNKNOWN, Object, Targets
from attributor.attributes.effects import memory
from attributor.attributes.framework import flows
from attributor.attributes.framework.semantics import TOUCHING_MEMORY, intrinsic, is_volatile
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.stated import stated
from attributor.attributes.pointers.addresses import base_of, step_of
from attributor.attributes.value.ssa import ssa_form
from attributor.engine import EMPTY, FLAG, Input, Ordered, Query, attribute

PADS = (ir.LandingPad, ir.CatchSwitch, ir.CatchPad, ir.CleanupPad)
_WRITING_FIRST_OPERAND = ("memcpy.", "memmove.", "memset.", "va_start", "va_copy")
_RELEASING = (flows.Escapes, flows.Formats, flows.Scans)
_OBJECTS = Choices[Object]()


@Input
def steps(q: Query, function: ir.Function) -> Mapping[ir.Block, Sequence[ir.Instruction]]:
    """For each reachable block, the instructions across which memory may change."""

    def is_step(each: ir.Instruction) -> bool:
        if isinstance(each, ir.Load):
            return synchronizes(each)
        return isinstance(each, (*TOUCHING_MEMORY, *PADS, ir.Alloca)) and not step_of(q, each)

    return {
        block: list(filter(is_step, all)) for block, all in ssa_form(q, function).blocks.items()
    }


def all_steps(q: Query, function: ir.Function) -> Iterator[ir.Instruction]:
    return (each for block in steps(q, function).values() for each in block)


# One instruction


def written_pointer(instruction: ir.Instruction) -> ir.Value | None:
    """The operand through which an access or a memory intrinsic writes."""
    if isinstance(instruction, ir.MemoryAccess) and not isinstance(instruction, ir.Load):
        return instruction.pointer
    name = intrinsic(instruction)
    is_write = name.startswith(_WRITING_FIRST_OPERAND) and not name.startswith("memset.pattern")
    return instruction.operands[0] if is_write else None


def synchronizes(instruction: ir.Instruction) -> bool:
    """Whether the writes of other code may show after it. Its callees do not count."""
    if isinstance(instruction, ir.MemoryAccess):
        return instruction.volatile or instruction.ordering is not None
    if isinstance(instruction, ir.Call):
        may_write = memory.bundle_effects(instruction).access() & ir.WRITE
        return bool(may_write) or is_volatile(instruction) or "atomic" in intrinsic(instruction)
    return not isinstance(instruction, ir.Alloca)


def _flows(q: Query, call: ir.Call, function: ir.Function) -> Sequence[flows.Flow] | None:
    return callees.flows_of(q, function) if callees.fits(call, function) else None


def written_by_model(q: Query, call: ir.Call, function: ir.Function) -> Iterator[Targets]:
    """The pointers through which a callee's flows write."""
    for flow in _flows(q, call, function) or ():
        match flow:
            case (
                flows.Stores(_, into) | flows.Copies(into) | flows.Fills(into) | flows.Inputs(into)
            ):
                yield modelled(q, call, into)
            case flows.Scans(text):
                pointers = (
                    a for a in call.arguments[text + 1 :] if isinstance(a.type, ir.PointerType)
                )
                yield from (targets_of(q, each) for each in pointers)


def is_other_code(q: Query, call: ir.Call, function: ir.Function) -> bool:
    """Whether a callee that is not followed may write, or let others write, beyond its flows.

    Flows do not say whether a function waits for a thread, so its attributes must rule that out.
    """
    described = _flows(q, call, function)
    effects = memory.stated_effects(q, call) & memory.stated_effects(q, function)
    if any(isinstance(each, flows.Calls) for each in described or ()):
        return True
    if described is None or any(isinstance(each, _RELEASING) for each in described):
        return bool((effects.access("argmem") | effects.access("other")) & ir.WRITE)
    is_leaf = all(each in stated(q, function) for each in ("nosync", "nocallback"))
    return not is_leaf and bool(effects.access("other") & ir.WRITE)


# One function


@attribute(_OBJECTS)
def written_directly(q: Query, function: ir.Function) -> frozenset[Object] | None:
    """The objects that a function writes, apart from its callees and from its own frame by name."""
    found: list[Object] = []
    for step in all_steps(q, function):
        if pointer := written_pointer(step):
            if not isinstance(base_of(q, pointer), ir.Alloca):
                found += targets_of(q, pointer)
        elif isinstance(step, ir.Call):
            for callee in callees_of(q, step).functions:
                found += [each for into in written_by_model(q, step, callee) for each in into]
                if is_followed(q, step, callee) and callees.only_returned(q, callee):
                    found.append(step)  # a wrapper may have filled what it allocates
    is_open = any(isinstance(o, ir.GlobalValue) and not q.program.is_final_or_odr(o) for o in found)
    return Ordered(found + [UNKNOWN] * is_open)


@attribute(Choices[ir.Function]())
def followed_callees(q: Query, function: ir.Function) -> frozenset[ir.Function] | None:
    """The bodies that a function's calls may enter."""
    calls = (each for each in all_steps(q, function) if isinstance(each, ir.Call))
    return Ordered(f for c in calls for f in callees_of(q, c).functions if is_followed(q, c, f))


@attribute(_OBJECTS)
def written_during(q: Query, function: ir.Function) -> frozenset[Object] | None:
    """`written_directly` of a function and of all that it calls."""
    found = q.require(written_directly, function)
    for callee in q.require(followed_callees, function) or ():
        found = _OBJECTS.meet(found, q.require(written_during, callee))
    return found


@attribute(FLAG)
def runs_alone(q: Query, function: ir.Function) -> bool:
    """No write of other code can show during a call of the function."""
    for step in all_steps(q, function):
        q.at = step
        if synchronizes(step):
            return False
        if isinstance(step, ir.Call) and not written_pointer(step):
            functions, rest = callees_of(q, step)
            if rest is not Privacy.PRIVATE:
                return False
            if any(not is_followed(q, step, f) and is_other_code(q, step, f) for f in functions):
                return False
    return all(q.require(runs_alone, each) for each in q.require(followed_callees, function) or ())


def may_write(q: Query, function: ir.Function, found: Object) -> bool:
    """Whether a call of a function may write an object, other code aside."""
    written = q.get(written_during, function)
    if written is None or found in written:
        return True
    return found is UNKNOWN or (UNKNOWN in written and may_stand_for(q, found, UNKNOWN))


# Other code


@attribute(_OBJECTS)
def written_from_outside(q: Query, module: ir.Module) -> frozenset[Object] | None:
    """What is written by the functions that other code can start, but for `main`."""
    found: frozenset[Object] | None = EMPTY
    for function in q.program.definitions:
        if all_callers(q, function) is None and not is_main(q, function):
            found = _OBJECTS.meet(found, q.require(written_during, function))
    return found


def may_others_write(q: Query, found: Object, running: ir.Function, is_own: bool) -> bool:
    """Whether other code may write an object while a function runs.

    `is_own` says that the object was allocated by the thread that runs it.
    """
    if may_stand_for(q, found, UNKNOWN):
        return True
    module = q.program.module
    written = q.get(written_from_outside, module)
    if written is None or found in written:
        return True
    is_main_thread = q.get(only_under_main, running)
    if isinstance(found, ir.Alloca | ir.Argument) and not is_own:
        # The summaries leave out what a function does to its own frame.
        return not (is_main_thread and q.get(only_under_main, found.function))
    main = None if is_main_thread else module.symbol("main")
    return isinstance(main, ir.Function) and is_main(q, main) and may_write(q, main, found)
