"""The text of an instruction between its `%name =` and its metadata attachments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attributor.ir.model import control as control
from attributor.ir.model import operations as operations
from attributor.ir.model.calls import Call, Invoke
from attributor.ir.model.constants import InlineAsm
from attributor.ir.model.names import quote
from attributor.ir.model.types import PointerType

if TYPE_CHECKING:
    from attributor.ir.model.instruction import Instruction
    from attributor.ir.write.printer import Printer


def join(*words: str | None) -> str:
    return " ".join(filter(None, words))


def _break(line_break: str, indent: int) -> str:
    """Where LLVM continues an instruction on a new line. A blank keeps it on one."""
    return line_break if line_break == " " else line_break + " " * indent


def print_instruction(out: Printer, instruction: Instruction, line_break: str) -> str:
    if isinstance(instruction, Call):
        return _call(out, instruction, line_break)
    if isinstance(instruction, operations.MemoryAccess):
        return _access(out, instruction)
    opcode = instruction.opcode
    rest = (_terminator if instruction.is_terminator else _operands)(out, instruction, line_break)
    return join(opcode, out.flags(opcode, instruction.flags), rest)


def _scope(syncscope: str | None) -> str:
    return "" if syncscope is None else f"syncscope({quote(syncscope)})"


def _align(align: int | None) -> str:
    return "" if align is None else f", align {align}"


def _access(out: Printer, access: operations.MemoryAccess) -> str:
    volatile, operands = "volatile" * access.volatile, out.typed_list(access.operands)
    ordering = join(_scope(access.syncscope), access.ordering)
    if isinstance(access, operations.AtomicRMW):
        text = join(volatile, access.operation, operands, ordering)
    elif isinstance(access, operations.CmpXchg):
        text = join("weak" * access.weak, volatile, operands, ordering, access.failure_ordering)
    else:
        loaded = f"{access.type}," if isinstance(access, operations.Load) else ""
        text = join(ordering and "atomic", volatile, loaded, operands, ordering)
    return f"{access.opcode} {text}{_align(access.align)}"


def _operands(out: Printer, instruction: Instruction, line_break: str) -> str:
    values = instruction.operands
    match instruction:
        case operations.BinaryOp():
            return f"{out.typed(values[0])}, {out.reference(values[1])}"
        case operations.Compare():
            return f"{instruction.predicate} {out.typed(values[0])}, {out.reference(values[1])}"
        case operations.Cast():
            return f"{out.typed(values[0])} to {instruction.type}"
        case operations.GetElementPtr():
            return f"{instruction.source_type}, {out.typed_list(values)}"
        case operations.Phi():
            entries = (f"[ {out.reference(v)}, {out.local(b)} ]" for v, b in instruction.incoming)
            return join(str(instruction.type), ", ".join(entries))
        case operations.Alloca():
            text = ", ".join([str(instruction.allocated_type), *map(out.typed, values)])
            space = instruction.type.address_space
            return text + _align(instruction.align) + (f", addrspace({space})" if space else "")
        case operations.ExtractValue() | operations.InsertValue():
            return ", ".join([out.typed_list(values), *map(str, instruction.indices)])
        case operations.VAArg():
            return f"{out.typed(values[0])}, {instruction.type}"
        case operations.Fence():
            return join(_scope(instruction.syncscope), instruction.ordering)
        case control.LandingPad():
            clauses = [f"{kind} {out.typed(value)}" for kind, value in instruction.clauses]
            parts = [str(instruction.type), *["cleanup"] * instruction.is_cleanup, *clauses]
            return _break(line_break, 10).join(parts)
        case control.FuncletPad():
            return f"within {out.reference(values[0])} [{out.typed_list(values[1:])}]"
    return out.typed_list(values)


def _terminator(out: Printer, instruction: Instruction, line_break: str) -> str:
    values = instruction.operands
    match instruction:
        case control.Return() if not values:
            return "void"
        case control.Switch():
            cases = "".join(_break(line_break, 4) + out.typed_list(c) for c in instruction.cases)
            return f"{out.typed_list(values[:2])} [{cases}{_break(line_break, 2)}]"
        case control.IndirectBr():
            return f"{out.typed(values[0])}, [{out.typed_list(values[1:])}]"
        case control.CatchRet():
            return f"from {out.reference(values[0])} to {out.typed(values[1])}"
        case control.CatchSwitch() | control.CleanupRet():
            unwind = "to caller" if instruction.unwind is None else out.typed(instruction.unwind)
            if isinstance(instruction, control.CleanupRet):
                return f"from {out.reference(values[0])} unwind {unwind}"
            handlers = out.typed_list(instruction.handlers)
            return f"within {out.reference(values[0])} [{handlers}] unwind {unwind}"
    return out.typed_list(values)


def _call(out: Printer, call: Call, line_break: str) -> str:
    callee, type = call.callee, call.function_type
    arguments = [
        f"{out.with_attributes(value.type, attributes)} {out.reference(value)}"
        for value, attributes in zip(call.operands, call._argument_attributes, strict=False)
    ]
    if call._tail == "musttail" and call.block is not None and call.function.function_type.variadic:
        arguments.append("...")
    space = ""
    if isinstance(callee.type, PointerType) and not isinstance(callee, InlineAsm):
        space = out.code_address_space(callee.type.address_space)
    text = join(
        call._tail,
        call.opcode,
        out.flags("call", call._flags) if call._flags else "",
        call._calling_convention if call._calling_convention != "ccc" else "",
        out.attributes(call._result_attributes),
        space,
        f"{type if type.variadic else type.result} {out.reference(callee)}({', '.join(arguments)})",
        out.function_attributes(call._attributes),
    )
    if call._bundle_sizes:
        bundles = (f"{quote(tag)}({out.typed_list(values)})" for tag, values in call.bundles)
        text += f" [ {', '.join(bundles)} ]"
    if not call.is_terminator:
        return text
    if isinstance(call, Invoke):
        targets = f"{out.typed(call.normal)} unwind {out.typed(call.unwind)}"
    else:
        targets = f"{out.typed(call.successors[0])} [{out.typed_list(call.successors[1:])}]"
    return f"{text}{_break(line_break, 10)}to {targets}"
