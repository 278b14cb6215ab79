"""The grammar of constants."""

from __future__ import annotations

import re
from collections.abc import Container

from attributor.ir.errors import IRError
from attributor.ir.limits import MAX_NESTING
from attributor.ir.model import floats
from attributor.ir.model.constants import (
    BlockAddress,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    ConstantNone,
    ConstantNull,
    ConstantSplat,
    ConstantString,
    DSOLocalEquivalent,
    NoCFI,
    Poison,
    PtrAuth,
    Undef,
    ZeroInitializer,
)
from attributor.ir.model.function import Block, Function
from attributor.ir.model.globals import GlobalValue
from attributor.ir.model.instruction import NO_FLAGS
from attributor.ir.model.names import canonical, unescape_bytes
from attributor.ir.model.operations import element_pointer_type
from attributor.ir.model.types import (
    I1,
    LABEL,
    METADATA,
    TOKEN,
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    shaped_like,
)
from attributor.ir.parse.parser import TypeParser


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FAST_MATH = words("fast nnan ninf nsz arcp contract afn reassoc")
GEP_FLAGS = words("inbounds nusw nuw")
_WRAP = words("nuw nsw")
# Each opcode with the flags that it takes.
BINARY_OPCODES = {
    **dict.fromkeys(["add", "sub", "mul", "shl"], _WRAP),
    **dict.fromkeys(["udiv", "sdiv", "lshr", "ashr"], words("exact")),
    **dict.fromkeys(["urem", "srem", "and", "xor"], NO_FLAGS),
    **dict.fromkeys(["fadd", "fsub", "fmul", "fdiv", "frem"], FAST_MATH),
    "or": words("disjoint"),
}
CAST_OPCODES = {
    **dict.fromkeys(["sext", "fptoui", "fptosi", "sitofp", "ptrtoint", "ptrtoaddr"], NO_FLAGS),
    **dict.fromkeys(["inttoptr", "bitcast", "addrspacecast"], NO_FLAGS),
    **dict.fromkeys(["zext", "uitofp"], words("nneg")),
    **dict.fromkeys(["fptrunc", "fpext"], FAST_MATH),
    "trunc": _WRAP,
}
ORDERINGS = words("unordered monotonic acquire release acq_rel seq_cst")
PREDICATES = {
    "icmp": words("eq ne ugt uge ult ule sgt sge slt sle"),
    "fcmp": words("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"),
}
_OPERAND_COUNTS = {
    **dict.fromkeys([*BINARY_OPCODES, *PREDICATES, "extractelement"], 2),
    **dict.fromkeys(["select", "insertelement", "shufflevector"], 3),
    "fneg": 1,
}
CONSTANT_WORDS = words(
    "true false null none undef poison zeroinitializer c asm splat blockaddress "
    "dso_local_equivalent no_cfi ptrauth getelementptr"
).union(_OPERAND_COUNTS, CAST_OPCODES)

_LONGEST_PHRASE = 40  # tokens
_FLOAT = re.compile(r"[-+]?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?|0x([HRKLM]?)([0-9a-fA-F]+)")
_HEX_TYPES = {"H": "half", "R": "bfloat", "K": "x86_fp80", "L": "fp128", "M": "ppc_fp128"}


class ConstantParser(TypeParser):
    def flags(self, allowed: Container[str]) -> frozenset[str]:
        tokens, start = self.tokens, self.at
        if tokens[start] not in allowed:
            return NO_FLAGS
        while tokens[self.at] in allowed:
            self.at += 1
        flags = frozenset(tokens[start : self.at])
        return self.reader.flag_sets.setdefault(flags, flags)

    def mismatch(self, at: int, actual: Type, expected: Type) -> IRError:
        token = self.tokens[at]
        what = token if token[0] in "%@" else "this constant"
        return self.error(f"{what} has type {actual}, but is used as {expected}", at)

    def typed_constant(self) -> Constant:
        tokens, at = self.tokens, self.at
        type = self.types.get(tokens[at])
        if type is not None and (found := self.reader.constants.get((type, tokens[at + 1]))):
            self.at = at + 2
            return found
        return self.constant(self.first_class_type())

    def constant(self, type: Type) -> Constant:
        reader, tokens, at = self.reader, self.tokens, self.at
        token = tokens[at]
        key = (type, token)
        found = reader.constants.get(key)
        if found is not None:
            self.at = at + 1
            return found
        if token.isdecimal() and len(token) < 20 and token.isascii() and isinstance(type, IntType):
            found = reader.constants[key] = ConstantInt(type, int(token))
            self.at = at + 1
            return found
        # A constant of several tokens often has the length of the last one that began so.
        length = reader.phrase_lengths.get(key)
        if length and self.depth + length < MAX_NESTING:
            found = reader.phrases.get((type, *tokens[at : at + length]))
            if found is not None:
                self.at = at + length
                return found
        self.descend()
        found = self._any_constant(type)
        self.depth -= 1
        if found.type is not type:
            raise self.mismatch(at, found.type, type)
        length = self.at - at
        if length == 1:
            reader.constants[key] = found
        elif length <= _LONGEST_PHRASE:
            reader.phrase_lengths[key] = length
            reader.phrases[type, *tokens[at : self.at]] = found
        return found

    def symbol(self) -> GlobalValue:
        token = self.peek()
        if token[:1] != "@":
            raise self.expected("the name of a global")
        found = self.reader.symbols.get(token) or self.reader.symbols.get(canonical(token))
        if found is None:
            raise self.error(f"{token} is not defined")
        self.at += 1
        return found

    def _any_constant(self, type: Type) -> Constant:
        token = self.peek()
        if token[:1] == "@":
            return self.symbol()
        if token in ("[", "{", "<"):
            return self._aggregate(type)
        if token in _OPERAND_COUNTS or token in CAST_OPCODES or token == "getelementptr":
            return self._expression()
        if token in CONSTANT_WORDS:
            return self._keyword_constant(type)
        if (number := self.integer_in(token)) is not None:
            if not isinstance(type, IntType):
                raise self.error(f"an integer cannot have the type {type}")
            self.at += 1
            return ConstantInt(type, number)
        if match := _FLOAT.fullmatch(token):
            return self._float(type, match)
        raise self.expected("a constant" if token[:1] == "%" else "a value")

    def _float(self, type: Type, match: re.Match[str]) -> Constant:
        if not isinstance(type, FloatType):
            raise self.error(f"a floating-point number cannot have the type {type}")
        letter, digits = match.groups()
        if not letter:
            double = int(digits, 16) if digits else floats.double_bits(float(match[0]))
            bits, exact = floats.from_double(double & floats.LOW_64, type.name)
            fits = exact and not double >> 64
        else:
            if letter == "K":
                bits = int(digits[:4], 16) << 64 | int(digits[4:] or "0", 16)
            elif letter in "LM":  # the low half comes first
                low, high = (digits[:16], digits[16:]) if len(digits) >= 16 else ("", digits)
                bits = int(high or "0", 16) << 64 | int(low or "0", 16)
            else:
                bits = int(digits, 16)
            fits = _HEX_TYPES[letter] == type.name and not bits >> type.bits
        if not fits:
            raise self.error(f"this number is not exactly a value of the type {type}")
        self.at += 1
        return ConstantFloat.from_bits(type, bits)

    def _keyword_constant(self, type: Type) -> Constant:
        at, word = self.at, self.peek()
        self.at += 1
        match word:
            case "true" | "false":
                return ConstantInt(I1, word == "true")
            case "null" if isinstance(type, PointerType):
                return ConstantNull(type)
            case "none" if type is TOKEN:
                return ConstantNone()
            case "undef" | "poison" if type not in (LABEL, METADATA):
                return Undef(type) if word == "undef" else Poison(type)
            case "zeroinitializer" if type not in (LABEL, METADATA):
                return ZeroInitializer(type)
            case "c":
                self.string()
                return ConstantString(unescape_bytes(self.tokens[at + 1][1:-1]))
            case "splat" if isinstance(type, VectorType):
                (element,) = self._operands(1, 1)
                if element.type is not type.element:
                    raise self.mismatch(at + 2, element.type, type.element)
                return ConstantSplat(type, element)
            case "blockaddress":
                self.expect("(")
                function, block = self.block_reference()
                self.expect(")")
                return BlockAddress(function, block)
            case "dso_local_equivalent":
                return DSOLocalEquivalent(self.symbol())
            case "no_cfi":
                return NoCFI(self.symbol())
            case "ptrauth":
                return PtrAuth(*self._operands(2, 5))
        raise self.error(f"'{word}' cannot be a value of the type {type} here", at)

    def block_reference(self) -> tuple[Function, Block]:
        """`@function, %label`, where the function's body may not have been read yet."""
        function = self.symbol()
        is_new = function is self.reader.new_body_of
        if not isinstance(function, Function) or (function._text is None and not is_new):
            raise self.error("expected a function that has a body", self.at - 1)
        self.expect(",")
        if self.peek()[:1] != "%":
            raise self.expected("a label")
        label = canonical(self.peek())
        if self.reader.new_body_of is not None and not is_new:
            return function, self._current_block(function, label)
        block = function._labels.get(label)
        if block is None:
            if not function._unread and not is_new:
                raise self.error(f"{function.reference} has no label {label}")
            block = function._labels[label] = Block(function)
            self.reader.promised_labels[block] = (self, self.at)
        self.at += 1
        return function, block

    def _current_block(self, function: Function, label: str) -> Block:
        for block in function.blocks:
            if block.reference == label:
                self.at += 1
                return block
        raise self.error(f"{function.reference} has no label {label}")

    def _aggregate(self, type: Type) -> Constant:
        at, opening = self.at, self.peek()
        self.at += 1
        packed = opening == "<" and self.accept("{")
        elements = []
        for _ in self.items("}" if packed else {"[": "]", "{": "}", "<": ">"}[opening]):
            elements.append(self.typed_constant())
        if packed:
            self.expect(">")
        types = tuple([element.type for element in elements])
        written: Type
        if packed or opening == "{":
            if isinstance(type, StructType) and (type.fields, type.packed) == (types, packed):
                written = type
            else:
                written = StructType(types, packed)
        elif len(set(types)) > 1:
            raise self.error("the elements do not all have the same type", at)
        elif types:
            if opening == "<" and not isinstance(types[0], IntType | FloatType | PointerType):
                raise self.error("a vector holds one or more integers, floats or pointers", at)
            written = (ArrayType if opening == "[" else VectorType)(types[0], len(types))
        elif opening == "[" and isinstance(type, ArrayType):
            written = ArrayType(type.element, 0)
        else:
            raise self.error(f"an empty list cannot have the type {type}", at)
        return ConstantAggregate(written, elements)

    def _operands(self, fewest: int, most: int) -> list[Constant]:
        at = self.at
        self.expect("(")
        operands = []
        for _ in self.items(")"):
            operands.append(self.constant(self.first_class_type()))
        if not fewest <= len(operands) <= most:
            wanted = fewest if fewest == most else f"{fewest} to {most}"
            raise self.error(f"expected {wanted} operands, found {len(operands)}", at)
        return operands

    def _expression(self) -> Constant:
        at, opcode = self.at, self.peek()
        self.at += 1
        if opcode == "getelementptr":
            return self._element_pointer()
        if opcode in CAST_OPCODES:
            self.expect("(")
            value = self.typed_constant()
            self.expect("to")
            type = self.first_class_type()
            self.expect(")")
            return ConstantExpr(opcode, type, [value])
        flags = self.flags(BINARY_OPCODES.get(opcode, ()))
        predicate = self.one_of(PREDICATES[opcode], "a predicate") if opcode in PREDICATES else None
        operands = self._operands(_OPERAND_COUNTS[opcode], _OPERAND_COUNTS[opcode])
        type = operands[-1 if opcode == "select" else 0].type
        if (predicate or opcode in BINARY_OPCODES) and operands[1].type is not type:
            raise self.error(f"the operands of '{opcode}' differ in type", at)
        if predicate:
            type = shaped_like(type, I1)
        elif opcode == "extractelement":
            type = type.scalar
        elif opcode == "shufflevector":
            type = shaped_like(operands[2].type, type.scalar)
        return ConstantExpr(opcode, type, operands, flags=flags, predicate=predicate)

    def integer_pair(self) -> tuple[int, int]:
        first = self.integer()
        self.expect(",")
        return first, self.integer()

    def element_pointer_options(self) -> tuple[frozenset[str], tuple[int, int] | None]:
        flags = self.flags(GEP_FLAGS)
        if not self.accept("inrange"):
            return flags, None
        self.expect("(")
        low, high = self.integer_pair()
        if max(abs(low), abs(high)) >> 128:
            raise self.error("the offsets of 'inrange' are too large", self.at - 1)
        self.expect(")")
        return flags, (low, high)

    def _element_pointer(self) -> Constant:
        inrange: tuple[int, int] | int | None
        flags, inrange = self.element_pointer_options()
        self.expect("(")
        source_type = self.type()
        self.expect(",")
        at = self.at
        operands = [self.typed_constant()]
        while self.accept(","):
            if self.accept("inrange"):
                inrange = len(operands)
            operands.append(self.typed_constant())
        self.expect(")")
        if not isinstance(operands[0].type.scalar, PointerType):
            raise self.error("the base of a getelementptr must be a pointer", at)
        if not all(isinstance(index.type.scalar, IntType) for index in operands[1:]):
            raise self.error("the indices of a getelementptr must be integers", at)
        return ConstantExpr(
            "getelementptr",
            element_pointer_type(operands),
            operands,
            flags=flags,
            source_type=source_type,
            inrange=inrange,
        )
