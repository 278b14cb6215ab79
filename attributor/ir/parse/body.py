"""A function's body: its blocks, its local names, and the use lists."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attributor.ir.errors import EditError
from attributor.ir.model.function import Block, Function
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.metadata import DebugRecord, MDNode, MetadataValue
from attributor.ir.model.names import canonical, name_of, spell
from attributor.ir.model.types import LABEL, METADATA, VOID, Type
from attributor.ir.model.values import Value, link
from attributor.ir.parse.constants import ConstantParser
from attributor.ir.parse.instructions import RULES, InstructionParser
from attributor.ir.parse.parser import is_digits
from attributor.ir.parse.source import BodyText

if TYPE_CHECKING:
    from attributor.ir.parse.reader import Reader

_RECORD_SIZES = {
    "#dbg_value": 4,
    "#dbg_declare": 4,
    "#dbg_declare_value": 4,
    "#dbg_assign": 7,
    "#dbg_label": 2,
}


class _Forward(Value):
    """Stands in for a value that is used before its definition."""

    __slots__ = ("definition",)
    definition: Value

    def __init__(self, type: Type) -> None:
        self.type = type
        self._uses = None


def _defined(item: object) -> object:
    return item.definition if isinstance(item, _Forward) else item


def use_order_indexes(parser: ConstantParser) -> list[int]:
    parser.expect(",")
    parser.expect("{")
    return [parser.unsigned(32) for _ in parser.items("}")]


class BodyParser(InstructionParser):
    def __init__(self, reader: Reader, function: Function, text: BodyText) -> None:
        super().__init__(reader, text.start, text.end)
        self.function = function
        self.text = text
        self.values = {}
        self.next_number = 0
        self.undefined: dict[str, int] = {}  # a name that was used, and the token of its first use
        self.forwards = False
        self.wrappers: list[MetadataValue] = []
        self.item_starts: list[int] = []
        for argument in function.arguments:
            if argument._name:
                self.values["%" + spell(argument._name)] = argument
            else:
                self.values[f"%{argument._number}"] = argument
                self.next_number = argument._number + 1

    def unknown_value(self, type: Type) -> Value:
        at = self.at
        token = self.tokens[at]
        if type is METADATA:
            return self._wrapped_metadata()
        if token[:1] != "%" or token == "%":
            return self.constant(type)
        key = canonical(token)
        found = self.values.get(key)
        if found is None:
            if type is LABEL:
                found = self._block(key)
            else:
                found, self.forwards = _Forward(type), True
            self.values[key] = found
            self.undefined[key] = at
        elif found.type is not type:
            raise self.mismatch(at, found.type, type)
        self.at = at + 1
        return found

    def metadata_operand(self) -> Value:
        type = self.first_class_type()
        if type is METADATA:
            raise self.error("metadata cannot wrap a value of the type metadata", self.at - 1)
        return self.value(type)

    def _wrapped_metadata(self) -> MetadataValue:
        wrapper = MetadataValue(self.metadata())
        wrapper._owner = self.module
        self.wrappers.append(wrapper)
        return wrapper

    def _block(self, key: str) -> Block:
        labels = self.function._labels
        block = labels.get(key)
        if block is None:
            block = labels[key] = Block(self.function)
        return block

    def _identify(self, token: str, at: int) -> tuple[str, str, int]:
        """The key, name and number of what `token` defines. No token means the next number."""
        if (name := token[1:]).isidentifier():
            return token, name, -1
        following = self.next_number
        key = f"%{following}"
        if token != key and token and (written := canonical(token)) != '%""':
            if not is_digits(written[1:]):
                return written, name_of(written), -1
            key, number = written, self.number_in(written[1:])
            if number < following:
                if key in self.values and key not in self.undefined:
                    raise self.error(f"{key} is already defined", at)
                raise self.error(f"expected the number %{following} or a higher one", at)
            following = number
        self.next_number = following + 1
        return key, "", following

    def _resolve(self, key: str, value: Value, at: int) -> None:
        """Define a name that is already in the table."""
        used_at = self.undefined.pop(key, None)
        if used_at is None:
            raise self.error(f"{key} is already defined", at)
        earlier = self.values[key]
        if earlier.type is not value.type:
            raise self.mismatch(used_at, value.type, earlier.type)
        if isinstance(earlier, _Forward):
            earlier.definition = value

    def parse(self) -> None:
        blocks = self.parse_detached()
        # Nothing can fail from here on, so a faulty body leaves no uses behind.
        self._link(blocks)

    def parse_detached(self) -> list[Block]:
        """The blocks, not yet in the function, and with their instructions on no use list."""
        self.at = 1
        blocks = [self._parse_block()]
        while self.tokens[self.at] not in ("}", "uselistorder"):
            blocks.append(self._parse_block())
        use_orders = []
        while self.peek() == "uselistorder":
            self.item_starts.append(start := self.at)
            self.at += 1
            use_orders.append((start, self.typed_value(), use_order_indexes(self)))
        self.item_starts.append(self.at)
        self.expect("}")
        self.expect_end()
        self._check_names()
        if self.forwards:
            self._replace_forwards(blocks)
        self.text.item_starts, self.text.use_orders = self.item_starts, use_orders
        return blocks

    def _parse_block(self) -> Block:
        tokens, values, starts = self.tokens, self.values, self.item_starts
        at, label = self.at, ""
        if tokens[at][-1:] == ":" and len(tokens[at]) > 1:
            label = "%" + tokens[at][:-1]
            starts.append(at)
            self.at += 1
        key, name, number = self._identify(label, at)
        block = self._block(key)
        if key in values:
            self._resolve(key, block, at)
        values[key] = block
        block._name, block._number, block._at, block.is_attached = name, number, at, True

        members: list[Instruction] = []
        previous = None
        while True:
            at = self.at
            result, opcode = "", tokens[at]
            rule = RULES.get(opcode)
            records: tuple[DebugRecord, ...] = ()
            if rule is None:
                if opcode in _RECORD_SIZES:
                    records = self._records()
                    at = self.at
                    opcode = tokens[at]
                if tokens[at + 1] == "=" and opcode[:1] == "%" and opcode != "%":
                    result, opcode = opcode, tokens[at + 2]
                    self.at += 2
                rule = RULES.get(opcode)
                if rule is None:
                    if not result and (opcode == "}" or opcode[-1:] == ":"):
                        raise self.error("the block before this does not end in a terminator")
                    raise self.expected("an instruction")
            starts.append(at)
            self.at += 1
            try:
                instruction = rule(self, opcode)
            except EditError as error:
                raise self.error(str(error), at) from None
            if tokens[self.at] == ",":
                instruction._metadata = self._attachments()
            if instruction.type is not VOID:
                key, instruction._name, instruction._number = self._identify(result, at)
                if key in values:
                    self._resolve(key, instruction, at)
                values[key] = instruction
            elif result:
                raise self.error(f"{result} names an instruction that has no value", at)
            instruction.block = block
            instruction.is_attached = True
            instruction.debug_records = records
            instruction._at = at
            if previous is not None:
                previous._next = instruction
                instruction._previous = previous
            members.append(previous := instruction)
            if instruction.is_terminator:
                block._first, block._last, block._members = members[0], previous, tuple(members)
                return block

    def _attachments(self) -> dict[str, MDNode]:
        attachments = {}
        while self.accept(","):
            kind, node = self.attachment()
            attachments[kind] = node
        return attachments

    def _records(self) -> tuple[DebugRecord, ...]:
        records = []
        while (token := self.peek()) in _RECORD_SIZES:
            self.item_starts.append(at := self.at)
            self.at += 1
            self.expect("(")
            record = DebugRecord(token[1:], [self._wrapped_metadata() for _ in self.items(")")])
            if len(record.arguments) != _RECORD_SIZES[token]:
                raise self.error(f"{token} takes {_RECORD_SIZES[token]} arguments", at)
            record._at = at
            records.append(record)
        return tuple(records)

    def _check_names(self) -> None:
        if self.undefined:
            key, at = next(iter(self.undefined.items()))
            what = "the label " if self.values[key].type is LABEL else ""
            raise self.error(f"{what}{key} is not defined", at)
        promised = self.reader.promised_labels
        for key, block in self.function._labels.items() if promised else ():
            promise = promised.get(block)
            if promise is not None and not block.is_attached:
                raise promise[0].error(f"{self.function.reference} has no label {key}", promise[1])

    def _replace_forwards(self, blocks: list[Block]) -> None:
        for block in blocks:
            for instruction in block.instructions:
                for index, value in enumerate(instruction.operands):
                    if value.__class__ is _Forward:
                        instruction.operands[index] = value.definition
        for wrapper in self.wrappers:
            wrapped = wrapper._metadata
            if isinstance(wrapped, _Forward):
                wrapper._metadata = wrapped.definition
            elif isinstance(wrapped, MDNode) and wrapped._kind == "DIArgList":
                wrapped._operands = tuple(map(_defined, wrapped._operands))

    def _link(self, blocks: list[Block]) -> None:
        previous = None
        for block in blocks:
            if previous is not None:
                previous._next, block._previous = block, previous
            previous = block
            for instruction in block._members or ():
                index = 0
                for value in instruction.operands:
                    uses = value._uses  # `add_use`, written out because it is hot
                    if uses is not None:
                        if not uses and value._is_composite:
                            link(value)
                        uses[instruction, index] = None
                    index += 1  # noqa: SIM113
        function = self.function
        function._first, function._last, function._members = blocks[0], blocks[-1], tuple(blocks)
