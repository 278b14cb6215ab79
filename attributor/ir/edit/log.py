"""What was edited in a module since someone last looked."""

from __future__ import annotations

from attributor.ir.model.function import Argument, Block, Function
from attributor.ir.model.globals import GlobalValue
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.module import Module
from attributor.ir.model.values import Value


class EditLog:
    """Hears of every edit of a module, and of every rollback, for as long as it is kept.

    bodies    the functions in which an instruction or a block changed
    headers   the symbols that were added, erased or changed otherwise
    operands  what each edited value used before its first edit
    module    whether the target, the layout or named metadata changed
    """

    def __init__(self, module: Module) -> None:
        self.is_paused = False
        self.clear()
        module._journal.watch(self)

    def clear(self) -> None:
        self.bodies: dict[Function, None] = {}
        self.headers: dict[GlobalValue, None] = {}
        self.operands: dict[Value, tuple[Value, ...]] = {}
        self.module = False

    def __bool__(self) -> bool:
        return bool(self.bodies or self.headers or self.module)

    def note(self, subject: object) -> None:
        if self.is_paused:
            return
        if isinstance(subject, Module):
            self.module = True
        elif isinstance(subject, GlobalValue):
            self.headers[subject] = None
        elif isinstance(subject, Argument):
            self.headers[subject.function] = None
        elif isinstance(subject, Block) or (isinstance(subject, Instruction) and subject.block):
            self.bodies[subject.function] = None
        if isinstance(subject, Value) and subject not in self.operands:
            self.operands[subject] = tuple(subject.operands)
