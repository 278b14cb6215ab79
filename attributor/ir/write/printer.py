"""Prints values, metadata and globals from the model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from attributor.ir.model import constants as constants
from attributor.ir.model.attributes import AttributeSet
from attributor.ir.model.floats import spell_float
from attributor.ir.model.function import Argument, Block, Function
from attributor.ir.model.globals import GlobalAlias, GlobalValue, GlobalVariable
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.metadata import DebugRecord, MDKeyword, MDNode, MDString, MetadataValue
from attributor.ir.model.module import Module
from attributor.ir.model.names import quote, quote_bytes, spell, spell_metadata_name
from attributor.ir.model.types import VOID, ArrayType, StructType, Type
from attributor.ir.model.values import Value
from attributor.ir.parse.constants import CAST_OPCODES
from attributor.ir.target.dialect import Dialect
from attributor.ir.write.instructions import join, print_instruction

_FLAG_ORDER = (
    *("inalloca", "swifterror", "inbounds", "nusw", "nuw", "nsw", "exact", "disjoint", "nneg"),
    *("samesign", "fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"),
)
_LOCALS = (Instruction, Argument, Block)
_LONGEST_DECIMAL_BITS = 2000  # Python may refuse to print more than 640 digits


def numbering(function: Function) -> dict[Value, int]:
    """The number that each unnamed local value has now."""
    revision = function.module._journal.revision
    if function._numbering is None or function._numbering[0] != revision:
        keeps_gaps = function.module.dialect.allows_numbering_gaps
        numbers: dict[Value, int] = {}
        following = 0
        for argument in function.arguments:
            if not argument._name:
                numbers[argument], following = argument._number, argument._number + 1
        for block in function.blocks:
            members: tuple[Block | Instruction, ...] = (block, *block.instructions)
            for value in members:
                if not value._name and value.type is not VOID:
                    if keeps_gaps and value._number > following:
                        following = value._number
                    numbers[value] = following
                    following += 1
        function._numbering = revision, numbers
    return function._numbering[1]


def _integer(number: int) -> str:
    if number.bit_length() <= _LONGEST_DECIMAL_BITS:
        return str(number)
    high, low = divmod(abs(number), 10 ** (digits := number.bit_length() // 7))
    return "-" * (number < 0) + _integer(high) + _integer(low).zfill(digits)


class Printer:
    """Prints for people. The writer overrides what a valid file needs besides."""

    def __init__(self, module: Module | None) -> None:
        self.module = module
        self.dialect = Dialect() if module is None else module.dialect
        self.program_address_space = module.data_layout.program_address_space if module else 0
        self._typed: dict[Value, str] = {}
        self._spelled: dict[AttributeSet, str] = {}

    def describe(self, value: Value) -> str:
        match value:
            case Instruction():
                return self.instruction(value, " ")
            case Block():
                return "\n".join(self.block_lines(value))
            case Function():
                return self.function(value)
            case GlobalValue():
                return self.global_definition(value)
        return self.typed(value)

    def attributes(self, attributes: AttributeSet) -> str:
        if not attributes._values:
            return ""
        text = self._spelled.get(attributes)
        if text is None:
            text = self._spelled[attributes] = self.dialect.spell_attributes(attributes)
        return text

    def function_attributes(self, attributes: AttributeSet) -> str:
        return self.attributes(attributes)

    def flags(self, opcode: str, flags: frozenset[str]) -> str:
        if not flags:
            return ""
        return " ".join(
            flag
            for flag in _FLAG_ORDER
            if flag in flags and self.dialect.supports_flag(opcode, flag)
        )

    def code_address_space(self, space: int) -> str:
        return f"addrspace({space})" if space or self.program_address_space else ""

    def typed(self, value: Value) -> str:
        text = self._typed.get(value)
        if text is None:
            text = f"{value.type} {self.reference(value)}"
            # No printer outlives an edit. An aggregate may be large, and seldom comes twice.
            if isinstance(value, constants.Constant) and (
                value._uses is None or isinstance(value, (GlobalValue, constants.ConstantExpr))
            ):
                self._typed[value] = text
        return text

    def typed_list(self, values: Iterable[Value]) -> str:
        known = self._typed.get
        return ", ".join([known(value) or self.typed(value) for value in values])

    def reference(self, value: Value) -> str:
        if isinstance(value, _LOCALS):
            return self.local(value)
        if isinstance(value, GlobalValue):
            return value.reference
        if isinstance(value, constants.ConstantInt):
            if value.type.bits == 1:
                return "true" if value.signed else "false"
            return _integer(value.signed)
        if isinstance(value, MetadataValue):
            return self.metadata(value._metadata, or_poison=True)
        if isinstance(value, constants.CompositeConstant):
            return self._composite(value)
        return self._plain_constant(value)

    def local(self, value: Instruction | Argument | Block) -> str:
        if not value._name and isinstance(value, Block):
            value.function._read_body()  # a block address may have made it before its body
        if value._name:
            return "%" + spell(value._name)
        number = value._number
        if not isinstance(value, Argument) and value.is_attached and value.function._body_dirty:
            number = numbering(value.function).get(value, -1)
        return f"%{number}" if number >= 0 else "%<unnamed>"

    def _plain_constant(self, value: Value) -> str:
        match value:
            case constants.ConstantFloat():
                return spell_float(value.bits, value.type.name)
            case constants.ConstantString():
                return "c" + quote_bytes(value.data)
            case constants.InlineAsm():
                return join(
                    "asm",
                    "sideeffect" * value.side_effects,
                    "alignstack" * value.align_stack,
                    "inteldialect" * value.intel_syntax,
                    "unwind" * value.can_unwind,
                    f"{quote(value.text)}, {quote(value.constraints)}",
                )
        return _KEYWORDS[type(value)]

    def _composite(self, value: constants.CompositeConstant) -> str:
        match value:
            case constants.ConstantExpr():
                return self._expression(value)
            case constants.BlockAddress():
                return f"blockaddress({self.reference(value.function)}, {self.local(value.block)})"
            case constants.DSOLocalEquivalent():
                return f"dso_local_equivalent {self.reference(value.target)}"
            case constants.NoCFI():
                return f"no_cfi {self.reference(value.target)}"
            case constants.PtrAuth():
                return f"ptrauth ({self.typed_list(value.operands)})"
            case constants.ConstantSplat():
                if self.dialect.supports("splat") or value.type.scalable:
                    return f"splat ({self.typed(value.element)})"
                return f"<{self.typed_list([value.element] * value.type.count)}>"
        elements = self.typed_list(value.operands)
        if isinstance(value.type, StructType):
            braced = f"{{ {elements} }}" if elements else "{}"
            return f"<{braced}>" if value.type.packed else braced
        return f"[{elements}]" if isinstance(value.type, ArrayType) else f"<{elements}>"

    def _expression(self, value: constants.ConstantExpr) -> str:
        opcode, flags = value.opcode, self.flags(value.opcode, value.flags)
        if opcode in CAST_OPCODES:
            cast = f"({self.typed(value.operands[0])} to {value.type})"
            return join(opcode, flags, cast)
        parts = [self.typed(operand) for operand in value.operands]
        inrange = ""
        if isinstance(value.inrange, int):
            parts[value.inrange] = "inrange " + parts[value.inrange]
        elif value.inrange is not None:
            inrange = f"inrange({value.inrange[0]}, {value.inrange[1]})"
        if value.source_type is not None:
            parts.insert(0, str(value.source_type))
        return join(opcode, flags, inrange, value.predicate, f"({', '.join(parts)})")

    def metadata(self, item: Any, or_poison: bool = False) -> str:
        if isinstance(item, MDNode):
            return self.node(item)
        if isinstance(item, Value):
            current = item if self.module is None else self.module._current(item, or_poison)
            return "null" if current is None else self.typed(current)
        if isinstance(item, MDString):
            return "!" + quote(item.value)
        if isinstance(item, str):
            return item if isinstance(item, MDKeyword) else quote(item)
        if isinstance(item, tuple):
            return f"{{{', '.join(map(self.metadata, item))}}}"
        if isinstance(item, bool):
            return "true" if item else "false"
        return "null" if item is None else _integer(item)

    def node(self, node: MDNode) -> str:
        if node._number is not None:
            return f"!{node._number}"
        # Only a distinct node can be part of a cycle.
        return f"!<{node.kind or 'node'}>" if node.distinct else self.node_body(node)

    def node_body(self, node: MDNode) -> str:
        prefix = "distinct !" if node.distinct else "!"
        parts = [self.metadata(item, node._kind == "DIArgList") for item in node._operands]
        if node._kind is None:
            return f"{prefix}{{{', '.join(parts)}}}"
        parts += [f"{name}: {self.metadata(item)}" for name, item in node._fields.items()]
        return f"{prefix}{node._kind}({', '.join(parts)})"

    def attachments(self, pairs: Iterable[tuple[str, MDNode]]) -> list[str]:
        return [f"!{spell_metadata_name(kind)} {self.node(node)}" for kind, node in pairs]

    def record(self, record: DebugRecord) -> str:
        return f"#{record.kind}({', '.join(map(self.reference, record.arguments))})"

    def instruction(self, instruction: Instruction, line_break: str) -> str:
        text = print_instruction(self, instruction, line_break)
        if instruction.type is not VOID:
            text = f"{self.local(instruction)} = {text}"
        if instruction._metadata:
            text = ", ".join([text, *self.attachments(instruction._metadata.items())])
        return text

    def block_lines(self, block: Block) -> list[str]:
        lines = [f"{self.local(block)[1:]}:"]
        for instruction in block.instructions:
            lines += ["    " + self.record(record) for record in instruction.debug_records]
            lines.append("  " + self.instruction(instruction, "\n"))
        return lines

    def function(self, function: Function) -> str:
        if function.is_declaration:
            return self.header(function)
        blocks = ["\n".join(self.block_lines(block)) for block in function.blocks]
        return self.header(function) + " {\n" + "\n\n".join(blocks) + "\n}"

    def _prefix(self, symbol: GlobalValue) -> str:
        is_needed = isinstance(symbol, GlobalVariable) and symbol.is_declaration
        text = symbol._linkage if is_needed or symbol._linkage != "external" else ""
        if symbol._dso_local and not symbol.is_local:
            text += " dso_local"
        if symbol._visibility != "default":
            text += " " + symbol._visibility
        if symbol._dll_storage:
            text += " " + symbol._dll_storage
        return text.lstrip()

    def _placement(self, symbol: GlobalValue) -> list[str]:
        parts = []
        if symbol._section is not None:
            parts.append(f"section {quote(symbol._section)}")
        if symbol._partition is not None:
            parts.append(f"partition {quote(symbol._partition)}")
        if (comdat := symbol._comdat) is not None:
            parts.append(
                "comdat" if comdat.name == symbol.name else f"comdat(${spell(comdat.name)})"
            )
        if symbol._align is not None:
            parts.append(f"align {symbol._align}")
        return parts

    def header(self, function: Function) -> str:
        is_declaration = function.is_declaration
        parameters = []
        for argument in function.arguments:
            text = self.with_attributes(argument.type, argument._attributes)
            is_named = argument._name or not is_declaration
            parameters.append(f"{text} {self.local(argument)}" if is_named else text)
        if function.function_type.variadic:
            parameters.append("...")
        attachments = self.attachments(function._attachments) if function._attachments else []
        words = [
            *(("declare", *attachments) if is_declaration else ("define",)),
            self._prefix(function),
            function._calling_convention if function._calling_convention != "ccc" else "",
            self.attributes(function._result_attributes),
            f"{function.function_type.result} {function.reference}({', '.join(parameters)})",
            function._unnamed_addr,
            self.code_address_space(function.type.address_space),
            self.function_attributes(function._attributes),
            *self._placement(function),
        ]
        if function._gc is not None:
            words.append(f"gc {quote(function._gc)}")
        for index, role in enumerate(function._roles):
            words.append(f"{role} {self.typed(function.operands[index])}")
        return " ".join(filter(None, words if is_declaration else words + attachments))

    def with_attributes(self, type: Type, attributes: AttributeSet) -> str:
        text = attributes._values and self.attributes(attributes)
        return f"{type} {text}" if text else str(type)

    def global_definition(self, symbol: GlobalValue) -> str:
        model = symbol.thread_local
        head = join(
            f"{self.reference(symbol)} =",
            self._prefix(symbol),
            model and ("thread_local" if model == "generaldynamic" else f"thread_local({model})"),
            symbol.unnamed_addr,
        )
        tail = [*self._placement(symbol), *self.attachments(symbol._attachments)]
        if not isinstance(symbol, GlobalVariable):
            kind = "alias" if isinstance(symbol, GlobalAlias) else "ifunc"
            target = self.typed(symbol.operands[0])
            return ", ".join([f"{head} {kind} {symbol.value_type}", target, *tail])
        head = join(
            head,
            f"addrspace({symbol.address_space})" if symbol.address_space else "",
            "externally_initialized" * symbol.externally_initialized,
            "constant" if symbol.is_constant else "global",
            str(symbol.value_type),
            *map(self.reference, symbol.operands),
        )
        if symbol.code_model is not None:
            tail.insert(0, f"code_model {quote(symbol.code_model)}")
        text = ", ".join([head, *symbol.sanitizers, *tail])
        return join(text, self.function_attributes(symbol.attributes))


_KEYWORDS: dict[type, str] = {
    constants.ConstantNull: "null",
    constants.ConstantNone: "none",
    constants.Undef: "undef",
    constants.Poison: "poison",
    constants.ZeroInitializer: "zeroinitializer",
}
