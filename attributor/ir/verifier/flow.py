"""The verifier's rules on control flow: phis, exception pads and guaranteed tail calls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from attributor.ir.model.calls import Call, Invoke
from attributor.ir.model.constants import CompositeConstant, Constant, ConstantNone, Poison, Undef
from attributor.ir.model.control import (
    CatchPad,
    CatchRet,
    CatchSwitch,
    CleanupPad,
    CleanupRet,
    FuncletPad,
    LandingPad,
    Resume,
    Return,
)
from attributor.ir.model.function import Block
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.operations import Cast, Phi, after_phis
from attributor.ir.model.values import Value
from attributor.ir.verifier.types import Fault

_PADS = (LandingPad, CatchSwitch, CatchPad, CleanupPad)
EXCEPTION_HANDLING = frozenset({*_PADS, Invoke, Resume, CatchRet, CleanupRet})


def check_phi(phi: Phi, predecessors: Sequence[Block]) -> None:
    if phi.previous is not None and not isinstance(phi.previous, Phi):
        raise Fault("a phi must come before the other instructions of its block")
    sources = phi.incoming_blocks
    distinct = set(sources)
    if len(sources) == len(distinct) == len(predecessors) and distinct == set(predecessors):
        return
    entries, edges = Counter(sources), Counter(predecessors)
    for block in (*entries, *edges):
        if not edges[block]:
            raise Fault(f"the phi has an entry for {block.reference}, which is not a predecessor")
        if not entries[block]:
            raise Fault(f"the phi has no entry for the predecessor {block.reference}")
        if entries[block] != edges[block]:
            raise Fault(
                f"the phi needs one entry for each edge from {block.reference}: "
                f"{edges[block]}, not {entries[block]}"
            )
    chosen: dict[Block, Value] = {}
    for value, block in phi.incoming:
        if not _may_be_equal(chosen.setdefault(block, value), value):
            raise Fault(f"the phi has two different values for {block.reference}")


def _may_be_equal(a: Value, b: Value) -> bool:
    """LLVM folds constants as it reads them and we do not, so two spellings may be one value."""
    if isinstance(a, CompositeConstant) or isinstance(b, CompositeConstant):
        return isinstance(a, Constant) and isinstance(b, Constant)
    return a is b


def check_exception_handling(instruction: Instruction, predecessors: Sequence[Block]) -> None:
    """Check one instruction of a class in `EXCEPTION_HANDLING`."""
    if isinstance(instruction, (*_PADS, Resume)) and instruction.function.personality is None:
        raise Fault(f"'{instruction.opcode}' needs a function with a personality")
    if isinstance(instruction, _PADS):
        _check_pad(instruction, predecessors)
    match instruction:
        case Invoke() if not isinstance(_leader(instruction.unwind), _PADS):
            raise Fault(f"{instruction.unwind.reference} does not start with an exception pad")
        case CatchRet() if not isinstance(instruction.pad, CatchPad):
            raise Fault("'catchret' must return from a 'catchpad'")
        case CleanupRet() if not isinstance(instruction.pad, CleanupPad):
            raise Fault("'cleanupret' must return from a 'cleanuppad'")
        case CatchSwitch():
            if not instruction.handlers:
                raise Fault("'catchswitch' needs a handler")
            for handler in instruction.handlers:
                if not isinstance(_leader(handler), CatchPad):
                    raise Fault(f"the handler {handler.reference} does not start with 'catchpad'")
    if isinstance(instruction, CatchSwitch | CleanupRet):
        unwind = instruction.unwind
        if unwind is not None and not isinstance(_leader(unwind), CatchSwitch | CleanupPad):
            raise Fault(f"{unwind.reference} must start with 'catchswitch' or 'cleanuppad'")


def _check_pad(pad: Instruction, predecessors: Iterable[Block]) -> None:
    block, name = pad.block, f"'{pad.opcode}'"
    if block is block.function.entry:
        raise Fault(f"{name} cannot be in the entry block")
    if _leader(block) is not pad:
        raise Fault(f"{name} must be the first instruction of its block after the phis")
    if isinstance(pad, CatchPad):
        if not isinstance(pad.parent, CatchSwitch):
            raise Fault("'catchpad' must be within a 'catchswitch'")
        if any(source is not pad.parent.block for source in predecessors):
            raise Fault("'catchpad' may be reached only from its 'catchswitch'")
        return
    if isinstance(pad, CatchSwitch | CleanupPad) and not isinstance(
        pad.parent, FuncletPad | ConstantNone
    ):
        raise Fault(f"{name} must be within 'none', a 'catchpad' or a 'cleanuppad'")
    for source in predecessors:
        edge = source.terminator
        unwinds = isinstance(edge, Invoke | CatchSwitch | CleanupRet) and edge.unwind is block
        if not unwinds or edge.successors.count(block) > 1:
            raise Fault(f"{name} may be reached only by unwinding, unlike from {source.reference}")


def check_guaranteed_tail_call(call: Call) -> None:
    result: Value = call
    after = _skip_debug_calls(call.next)
    if isinstance(after, Cast) and after.opcode == "bitcast" and after.value is call:
        result, after = after, _skip_debug_calls(after.next)
    if not isinstance(after, Return):
        raise Fault("a 'musttail' call must be followed by 'ret'")
    if after.value not in (None, result) and not isinstance(after.value, Undef | Poison):
        raise Fault("the result of a 'musttail' call must be what is returned")
    convention = call.function.calling_convention
    if call.calling_convention != convention:
        raise Fault("a 'musttail' call must have the calling convention of its caller")
    ours, theirs = call.function.function_type, call.function_type
    any_parameters = convention in ("tailcc", "swifttailcc") or call.callee.name.startswith("llvm.")
    if (
        ours.result is not theirs.result
        or ours.variadic != theirs.variadic
        or (ours.parameters != theirs.parameters and not any_parameters)
    ):
        raise Fault(f"a 'musttail' call must have its caller's type, {ours}, not {theirs}")


def _leader(block: Block) -> Instruction | None:
    """The first instruction after the phis."""
    return _skip_debug_calls(after_phis(block._first))


def _skip_debug_calls(instruction: Instruction | None) -> Instruction | None:
    """Newer versions of LLVM read these calls as debug records, which are not instructions."""
    while isinstance(instruction, Call) and instruction.callee.name.startswith("llvm.dbg."):
        instruction = instruction.next
    return instruction
