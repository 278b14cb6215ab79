"""Whether a pass moved memory from the heap into the frames of a recursion.

A frame lasts until its call returns, so a depth that fitted the stack before may no longer do so.
"""

from __future__ import annotations

from collections import Counter

from attributor.interpreter import Activation, Allocation, Run


class _Use:
    def __init__(self, run: Run) -> None:
        self.frames: Counter[Activation] = Counter()  # bytes
        self.blocks: Counter[str] = Counter()  # from the heap, by the function that asked
        for event in run.events_of(Allocation):
            if event.object.owner is not None:
                self.frames[event.object.owner] += event.object.size
            elif event.activation.parent is not None:
                self.blocks[event.activation.parent.function.name] += 1

    def largest_frame(self, name: str) -> int:
        sizes = (size for call, size in self.frames.items() if call.function.name == name)
        return max(sizes, default=0)


def grown_recursion(before: Run, after: Run) -> tuple[str, str] | None:
    """Words for each run, if a function recurses with more in its frame and less on the heap."""
    if not any(call.recursed for call in after.calls):
        return None
    old, new = _Use(before), _Use(after)
    for name in old.blocks - new.blocks:
        size = old.largest_frame(name)
        grown = {c for c, now in new.frames.items() if c.function.name == name and now > size}
        if any(_is_called_by(call, grown) for call in grown):
            sizes = (size, new.largest_frame(name))
            was, now = (f"each level of @{name} has up to {n} bytes of stack" for n in sizes)
            return was, now
    return None


def _is_called_by(call: Activation, callers: set[Activation]) -> bool:
    """Through the module's own code: any function may be re-entered from outside."""
    outer = call.parent
    while outer is not None and not outer.is_external and outer not in callers:
        outer = outer.parent
    return outer in callers
