"""The grammar of instructions. Each rule starts after the opcode."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from attributor.ir.model import control, operations
from attributor.ir.model.constants import ConstantInt
from attributor.ir.model.function import Block
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.types import LABEL, TOKEN, VOID
from attributor.ir.parse.calls import CallParser
from attributor.ir.parse.constants import (
    BINARY_OPCODES,
    CAST_OPCODES,
    FAST_MATH,
    GEP_FLAGS,
    ORDERINGS,
    PREDICATES,
    words,
)

_ATOMIC_OPERATIONS = words(
    "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum "
    "uinc_wrap udec_wrap usub_cond usub_sat"
)
_ALLOCA_FLAGS = words("inalloca swifterror")
_ACCESS_OPTIONS = words("atomic volatile")


class InstructionParser(CallParser):
    def more(self) -> bool:
        """Pass a comma, unless metadata attachments follow it."""
        tokens, at = self.tokens, self.at
        if tokens[at] == "," and tokens[at + 1][:1] != "!":
            self.at = at + 1
            return True
        return False

    def _align(self) -> int | None:
        tokens, at = self.tokens, self.at
        if tokens[at] == "," and tokens[at + 1] == "align":
            if (align := self.reader.alignments.get(tokens[at + 2])) is not None:
                self.at = at + 3
                return align
        if not self.more():
            return None
        self.expect("align")
        return self.alignment()

    def _atomicity(self) -> tuple[str | None, str]:
        scope = None
        if self.accept("syncscope"):
            self.expect("(")
            scope = self.string()
            self.expect(")")
        return scope, self.one_of(ORDERINGS, "an atomic ordering")

    def binary(self, opcode: str) -> Instruction:
        flags = self.flags(BINARY_OPCODES[opcode])
        left = self.typed_value()
        self.expect(",")
        return operations.BinaryOp(opcode, left, self.value(left.type), flags=flags)

    def unary(self, opcode: str) -> Instruction:
        flags = self.flags(FAST_MATH)
        return operations.UnaryOp(opcode, self.typed_value(), flags=flags)

    def conversion(self, opcode: str) -> Instruction:
        flags = self.flags(CAST_OPCODES[opcode])
        value = self.typed_value()
        self.expect("to")
        return operations.Cast(opcode, value, self.first_class_type(), flags=flags)

    def compare(self, opcode: str) -> Instruction:
        flags = self.flags(("samesign",) if opcode == "icmp" else FAST_MATH)
        predicate = self.one_of(PREDICATES[opcode], "a predicate")
        left = self.typed_value()
        self.expect(",")
        kind = operations.ICmp if opcode == "icmp" else operations.FCmp
        return kind(predicate, left, self.value(left.type), flags=flags)

    def select(self, _: str) -> Instruction:
        flags = self.flags(FAST_MATH)
        operands = self.typed_value(), self.next_operand(), self.next_operand()
        return operations.Select(*operands, flags=flags)

    def phi(self, _: str) -> Instruction:
        flags = self.flags(FAST_MATH)
        phi = operations.Phi(self.first_class_type(), flags=flags)
        has_entry = self.peek() == "["
        while has_entry:
            self.expect("[")
            phi.operands.append(self.value(phi.type))
            self.expect(",")
            phi.incoming_blocks.append(cast("Block", self.value(LABEL)))
            self.expect("]")
            has_entry = self.more()
        return phi

    def plain(self, opcode: str) -> Instruction:
        """An instruction that is only a list of typed operands."""
        kind, count = _PLAIN[opcode]
        return kind(*[self.next_operand() if n else self.typed_value() for n in range(count)])

    def member(self, opcode: str) -> Instruction:
        aggregate = self.typed_value()
        value = self.next_operand() if opcode == "insertvalue" else None
        self.expect(",")
        indices = [self.unsigned(32)]
        while self.more():
            indices.append(self.unsigned(32))
        if value is None:
            return operations.ExtractValue(aggregate, indices)
        return operations.InsertValue(aggregate, value, indices)

    def va_arg(self, _: str) -> Instruction:
        pointer = self.typed_value()
        self.expect(",")
        return operations.VAArg(pointer, self.first_class_type())

    def alloca(self, _: str) -> Instruction:
        flags = self.flags(_ALLOCA_FLAGS)
        type = self.first_class_type()
        count, align, space = None, None, 0
        while self.more():
            if self.accept("align"):
                align = self.alignment()
            elif self.peek() == "addrspace":
                space = self.address_space()
            elif count is None and align is None:
                count = self.typed_value()
            else:
                raise self.expected("'align' or 'addrspace'")
        return operations.Alloca(type, count, align=align, address_space=space, flags=flags)

    def element_pointer(self, _: str) -> Instruction:
        flags = self.flags(GEP_FLAGS)
        type = self.type()
        pointer = self.next_operand()
        indices = []
        while self.more():
            indices.append(self.typed_value())
        return operations.GetElementPtr(type, pointer, indices, flags=flags)

    def load(self, _: str) -> Instruction:
        options = self.flags(_ACCESS_OPTIONS)
        load = operations.Load(self.first_class_type(), self.next_operand())
        return self._finish_access(load, options)

    def store(self, _: str) -> Instruction:
        options = self.flags(_ACCESS_OPTIONS)
        store = operations.Store(self.typed_value(), self.next_operand())
        return self._finish_access(store, options)

    def _finish_access(
        self, access: operations.MemoryAccess, options: frozenset[str]
    ) -> Instruction:
        if options:
            access.volatile = "volatile" in options
            if "atomic" in options:
                access.syncscope, access.ordering = self._atomicity()
        if self.tokens[self.at] == ",":
            access._align = self._align()
        return access

    def atomicrmw(self, _: str) -> Instruction:
        volatile = self.accept("volatile")
        operation = self.one_of(_ATOMIC_OPERATIONS, "an atomic operation")
        access = operations.AtomicRMW(
            operation, self.typed_value(), self.next_operand(), volatile=volatile
        )
        access.syncscope, access.ordering = self._atomicity()
        access._align = self._align()
        return access

    def cmpxchg(self, _: str) -> Instruction:
        weak, volatile = self.accept("weak"), self.accept("volatile")
        operands = self.typed_value(), self.next_operand(), self.next_operand()
        access = operations.CmpXchg(*operands, weak=weak, volatile=volatile)
        access.syncscope, access.ordering = self._atomicity()
        access.failure_ordering = self.one_of(ORDERINGS, "an atomic ordering")
        access._align = self._align()
        return access

    def fence(self, _: str) -> Instruction:
        scope, ordering = self._atomicity()
        return operations.Fence(ordering, syncscope=scope)

    def ret(self, _: str) -> Instruction:
        type = self.type()
        return control.Return(None if type is VOID else self.value(type))

    def branch(self, _: str) -> Instruction:
        first = self.typed_value()
        if first.type is LABEL:
            return control.Branch(first)
        self.expect(",")
        if_true = self.label()
        self.expect(",")
        return control.Branch(first, if_true, self.label())

    def switch(self, _: str) -> Instruction:
        condition = self.typed_value()
        self.expect(",")
        default = self.label()
        self.expect("[")
        cases = []
        while not self.accept("]"):
            at, value = self.at, self.typed_constant()
            if not isinstance(value, ConstantInt):
                raise self.error("a case must be an integer constant", at)
            self.expect(",")
            cases.append((value, self.label()))
        return control.Switch(condition, default, cases)

    def indirectbr(self, _: str) -> Instruction:
        address = self.typed_value()
        self.expect(",")
        return control.IndirectBr(address, self.labels())

    def landingpad(self, _: str) -> Instruction:
        type, is_cleanup = self.first_class_type(), self.accept("cleanup")
        clauses = []
        while (kind := self.peek()) in ("catch", "filter"):
            self.at += 1
            clauses.append((kind, self.typed_constant()))
        return control.LandingPad(type, clauses, is_cleanup=is_cleanup)

    def _unwind_target(self) -> Block | None:
        self.expect("unwind")
        if not self.accept("to"):
            return self.label()
        self.expect("caller")
        return None

    def catchswitch(self, _: str) -> Instruction:
        self.expect("within")
        return control.CatchSwitch(self.value(TOKEN), self.labels(), self._unwind_target())

    def pad(self, opcode: str) -> Instruction:
        self.expect("within")
        parent = self.value(TOKEN)
        self.expect("[")
        kind = control.CatchPad if opcode == "catchpad" else control.CleanupPad
        return kind(parent, [self.typed_value() for _ in self.items("]")])

    def leave_pad(self, opcode: str) -> Instruction:
        self.expect("from")
        pad = self.value(TOKEN)
        if opcode == "cleanupret":
            return control.CleanupRet(pad, self._unwind_target())
        self.expect("to")
        return control.CatchRet(pad, self.label())


_PLAIN: dict[str, tuple[Callable[..., Instruction], int]] = {
    "unreachable": (control.Unreachable, 0),
    "resume": (control.Resume, 1),
    "freeze": (operations.Freeze, 1),
    "extractelement": (operations.ExtractElement, 2),
    "insertelement": (operations.InsertElement, 3),
    "shufflevector": (operations.ShuffleVector, 3),
}
_P = InstructionParser
RULES: dict[str, Callable[[InstructionParser, str], Instruction]] = {
    **dict.fromkeys(BINARY_OPCODES, _P.binary),
    **dict.fromkeys(CAST_OPCODES, _P.conversion),
    **dict.fromkeys(PREDICATES, _P.compare),
    **dict.fromkeys(_PLAIN, _P.plain),
    **dict.fromkeys(["call", "tail", "musttail", "notail", "invoke", "callbr"], _P.call),
    **dict.fromkeys(["extractvalue", "insertvalue"], _P.member),
    **dict.fromkeys(["catchpad", "cleanuppad"], _P.pad),
    **dict.fromkeys(["catchret", "cleanupret"], _P.leave_pad),
    "fneg": _P.unary,
    "select": _P.select,
    "phi": _P.phi,
    "va_arg": _P.va_arg,
    "alloca": _P.alloca,
    "getelementptr": _P.element_pointer,
    "load": _P.load,
    "store": _P.store,
    "atomicrmw": _P.atomicrmw,
    "cmpxchg": _P.cmpxchg,
    "fence": _P.fence,
    "ret": _P.ret,
    "br": _P.branch,
    "switch": _P.switch,
    "indirectbr": _P.indirectbr,
    "landingpad": _P.landingpad,
    "catchswitch": _P.catchswitch,
}
InstructionParser.after_call = frozenset([*RULES, "to", "uselistorder"])
