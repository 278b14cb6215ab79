"""Proving that a run never ends, by seeing it come back to a state that it was in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from attributor import ir

from ..errors import Stop, Undefined
from ..machine.core import Core
from ..machine.memory import Memory
from ..values import identical

if TYPE_CHECKING:
    from ..machine.compiler import Segment
    from ..machine.executor import Frame


def check_willreturn(frames: Sequence[Frame], deed: str) -> None:
    for frame in reversed(frames):
        if "willreturn" in frame.contract.attributes:
            raise Undefined("willreturn", f"{frame.activation.function.reference} {deed}")


class Watch:
    """One remembered state, to compare with those that follow for a while."""

    def __init__(self, core: Core, memory: Memory, segment: Segment) -> None:
        self._core, self._memory, self._segment = core, memory, segment
        self._frames = core.thread.frames
        self._frame, self._depth = self._frames[-1], len(self._frames) - 1
        self._registers = self._frame.registers[:]
        self._unseen_changes, self._interactions = core.unseen_changes, core.interactions
        self._blocks = {segment.block}
        memory.earlier = {}

    @property
    def is_stale(self) -> bool:
        has_changed = self._core.unseen_changes != self._unseen_changes
        return has_changed or self._frame.activation.ended is not None

    def compare(self, segment: Segment) -> None:
        """End the run if the state is the remembered one, even in a deeper frame of a recursion."""
        frame = self._frames[-1]
        if frame is self._frame:
            self._blocks.add(segment.block)
        if (
            segment is self._segment
            and frame.registers == self._registers
            and identical(tuple(frame.registers), tuple(self._registers))
            and all(
                target.is_freed or target.cells == cells
                for target, cells in (self._memory.earlier or {}).items()
            )
        ):
            self._diverge(segment)

    def _diverge(self, segment: Segment) -> NoReturn:
        self._core.at = segment.instruction
        check_willreturn(self._frames, "never returns")
        cycle = self._frames[self._depth :]
        if self._core.interactions == self._interactions and (
            all("mustprogress" in frame.contract.attributes for frame in cycle)
            or (len(cycle) == 1 and self._is_in_loop_that_must_progress())
        ):
            name = self._frame.activation.function.reference
            raise Undefined("mustprogress", f"{name} runs forever and does nothing observable")
        raise Stop("out of steps", diverges=True)

    def _is_in_loop_that_must_progress(self) -> bool:
        loop = ir.LoopInfo(self._frame.activation.function).loop_of(self._segment.block)
        while loop is not None:
            if all(block in loop for block in self._blocks) and any(
                map(_must_progress, loop.latches)
            ):
                return True
            loop = loop.parent
        return False


def _must_progress(latch: ir.Block) -> bool:
    node = latch.terminator.metadata.get("llvm.loop")
    return node is not None and any(
        isinstance(option, ir.MDNode) and ir.MDString("llvm.loop.mustprogress") in option.operands
        for option in node.operands
    )
