"""A cursor over tokens, and the grammar of types.

The parsers form a chain in which each adds a part of the grammar to the one before: types,
constants, metadata, attributes, then either top-level definitions or instructions and bodies.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING

from attributor.ir.errors import IRError, error_at
from attributor.ir.limits import MAX_DIGITS, MAX_INTEGER_BITS, MAX_NESTING, TOO_DEEP
from attributor.ir.model.names import canonical, unescape
from attributor.ir.model.types import (
    FLOAT_BITS,
    LABEL,
    METADATA,
    PTR,
    TOKEN,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    StructType,
    TargetType,
    Type,
    VectorType,
    X86Type,
)
from attributor.ir.parse.source import hint, token_offsets, tokenize

if TYPE_CHECKING:
    from attributor.ir.parse.reader import Reader

KEYWORD_TYPES: dict[str, Type] = {
    str(type): type
    for type in (
        *(VOID, LABEL, TOKEN, METADATA, PTR, X86Type("x86_mmx"), X86Type("x86_amx")),
        *map(FloatType, FLOAT_BITS),
        *map(IntType, (1, 8, 16, 32, 64)),
    )
}
_TYPE_SUFFIXES = frozenset(["(", "*", "addrspace"])
_END = [""] * 6  # more than any rule looks ahead


def is_digits(text: str) -> bool:
    return text.isdigit() and text.isascii()


def starts_type(token: str) -> bool:
    return token in KEYWORD_TYPES or token == "target" or (token[:1] == "i" and token[1:].isdigit())


def _decimal(digits: str) -> int:
    """`int`, without its limit on digits."""
    if len(digits) <= 600:
        return int(digits)
    half = len(digits) // 2
    scale: int = 10**half
    return _decimal(digits[:-half]) * scale + _decimal(digits[-half:])


class TypeParser:
    def __init__(self, reader: Reader, start: int, end: int) -> None:
        self.reader = reader
        self.module = reader.module
        self.types = reader.types
        self.start, self.end = start, end
        self.tokens = tokenize(reader.source, start, end)
        self.tokens += _END
        self.at = 0
        self.depth = 0
        self._offsets: Sequence[int] | None = None

    def offset(self, at: int) -> int:
        if self._offsets is None:
            self._offsets = token_offsets(self.reader.source, self.start, self.end)
        return self._offsets[min(at, len(self._offsets) - 1)]

    def error(self, cause: str, at: int | None = None) -> IRError:
        offset = self.offset(self.at if at is None else at)
        source = self.reader.source
        return error_at(cause + hint(source, offset), self.reader.name, source, offset)

    def expected(self, what: str) -> IRError:
        token = self.tokens[self.at]
        if token == '"':
            return self.error("this string is never closed")
        if token:
            shown = token if len(token) <= 40 else token[:40] + "..."
            return self.error(f"expected {what}, found '{shown}'")
        if self.reader.source[self.end :].strip():
            return self.error(f"expected {what}")
        return self.error(f"expected {what}, but the file ends here; is it truncated?")

    def peek(self) -> str:
        return self.tokens[self.at]

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] == token:
            self.at += 1
            return True
        return False

    def expect(self, token: str) -> None:
        if self.tokens[self.at] != token:
            raise self.expected(f"'{token}'")
        self.at += 1

    def expect_end(self) -> None:
        if self.tokens[self.at]:
            raise self.expected("a top-level definition")

    def one_of(self, words: Container[str], what: str) -> str:
        token = self.tokens[self.at]
        if token not in words:
            raise self.expected(what)
        self.at += 1
        return token

    def items(self, close: str) -> Iterator[None]:
        """Yield once before each comma-separated item, then pass `close`."""
        tokens = self.tokens
        if tokens[self.at] != close:
            yield
            while tokens[self.at] == ",":
                self.at += 1
                yield
            if tokens[self.at] != close:
                raise self.expected(f"',' or '{close}'")
        self.at += 1

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(TOO_DEEP)

    def string(self) -> str:
        token = self.tokens[self.at]
        if len(token) < 2 or token[0] != '"' or token[-1] != '"':
            raise self.expected("a string")
        self.at += 1
        return unescape(token[1:-1])

    def integer_in(self, token: str) -> int | None:
        digits = token.removeprefix("-")
        if len(token) > MAX_DIGITS:
            raise self.error(f"this number is longer than the limit of {MAX_DIGITS} digits")
        if is_digits(digits):
            return _decimal(digits) if digits == token else -_decimal(digits)
        if token[1:3] == "0x" and re.fullmatch("[us]0x[0-9a-fA-F]+", token):
            number = int(token[3:], 16)
            if token[0] == "u":
                return number
            return number - (1 << number.bit_length()) if number else 0
        return None

    def integer(self) -> int:
        number = self.integer_in(self.tokens[self.at])
        if number is None:
            raise self.expected("an integer")
        self.at += 1
        return number

    def unsigned(self, bits: int = 64) -> int:
        number = self.integer()
        if number < 0 or number >> bits:
            raise self.error(f"expected a number from 0 to 2^{bits} - 1", self.at - 1)
        return number

    def alignment(self) -> int:
        align = self.reader.alignments.get(self.tokens[self.at])
        if align is not None:
            self.at += 1
            return align
        align = self.unsigned()
        if align.bit_count() != 1 or align > 1 << 32:
            raise self.error("an alignment must be a power of two, at most 2^32", self.at - 1)
        self.reader.alignments[self.tokens[self.at - 1]] = align
        return align

    def number_in(self, digits: str) -> int:
        """The number of an unnamed value, a node or an attribute group."""
        if len(digits) > 10 and len(digits := digits.lstrip("0") or "0") > 10:
            raise self.error("this number is too large")
        return int(digits)

    def address_space(self, default: int = 0) -> int:
        if not self.accept("addrspace"):
            return default
        self.expect("(")
        is_named = self.peek()[:1] == '"'
        layout = self.module.data_layout
        space = layout.address_space_named(self.string()) if is_named else self.unsigned(24)
        if space is None:
            raise self.error("the data layout has no address space of this name", self.at - 1)
        self.expect(")")
        return space

    def type(self) -> Type:
        tokens, at = self.tokens, self.at
        found = self.types.get(tokens[at])
        if found is not None and tokens[at + 1] not in _TYPE_SUFFIXES:
            self.at = at + 1
            return found
        if found is PTR and tokens[at + 1] == "addrspace":
            spelling = "".join(tokens[at + 1 : at + 5])
            found = self.types.get(spelling)
            if found is None:
                self.at = at + 1
                found = self.types[spelling] = PointerType(self.address_space())
            self.at = at + 5
        elif found is not None:
            self.at = at + 1
        else:
            self.descend()
            found = self._compound_type()
            self.depth -= 1
        if tokens[self.at] == "(":
            self.descend()
            found = self._function_type(found, at)
            self.depth -= 1
        if tokens[self.at] == "*" or (
            tokens[self.at] == "addrspace" and tokens[self.at + 4] == "*"
        ):
            raise self.error(
                "typed pointers are not supported; write 'ptr', or convert the file with "
                "'opt -S' of LLVM 17 or later",
                at,
            )
        return found

    def first_class_type(self) -> Type:
        """The type of something that has a value."""
        at = self.at
        found = self.type()
        if found is VOID or found.__class__ is FunctionType:
            raise self.error(f"no value can have the type {found}", at)
        return found

    def _member_type(self) -> Type:
        at = self.at
        found = self.type()
        if found in (VOID, LABEL, METADATA, TOKEN) or isinstance(found, FunctionType):
            raise self.error(f"{found} cannot be part of another type", at)
        return found

    def _function_type(self, result: Type, at: int) -> FunctionType:
        if result in (LABEL, METADATA):
            raise self.error(f"a function cannot return {result}", at)
        self.at += 1
        parameters, variadic = [], False
        for _ in self.items(")"):
            if variadic:
                raise self.error("'...' must come last")
            variadic = self.accept("...")
            if not variadic:
                parameters.append(self.first_class_type())
        return FunctionType(result, parameters, variadic)

    def struct_body(self) -> tuple[list[Type], bool]:
        packed = self.accept("<")
        self.expect("{")
        fields = []
        for _ in self.items("}"):
            fields.append(self._member_type())
        if packed:
            self.expect(">")
        return fields, packed

    def _count(self, bits: int) -> int:
        """The `4 x` of an array or vector."""
        count = self.integer()
        if count < 0 or count >> bits:
            cause = f"a length goes from 0 to the limit of 2^{bits} - 1 elements"
            raise self.error(cause, self.at - 1)
        self.expect("x")
        return count

    def _compound_type(self) -> Type:
        at, token = self.at, self.peek()
        if token == "{" or (token == "<" and self.tokens[at + 1] == "{"):
            return StructType(*self.struct_body())
        if token[:1] == "%":
            named = self.types.get(canonical(token))
            if named is None:
                raise self.error(f"the type {token} is not defined")
            self.types[token] = named
            self.at += 1
            return named
        if token[:1] == "i" and is_digits(token[1:]):
            if len(token) > 12 or not 0 < int(token[1:]) <= MAX_INTEGER_BITS:
                raise self.error(
                    f"an integer type has from 1 to the limit of {MAX_INTEGER_BITS} bits"
                )
            self.at += 1
            return self.types.setdefault(token, IntType(int(token[1:])))
        if self.accept("["):
            count, element = self._count(64), self._member_type()
            self.expect("]")
            return ArrayType(element, count)
        if self.accept("<"):
            if scalable := self.accept("vscale"):
                self.expect("x")
            count, element = self._count(32), self.type()
            self.expect(">")
            if not count or not isinstance(element, IntType | FloatType | PointerType | TargetType):
                raise self.error("a vector holds one or more integers, floats or pointers", at)
            return VectorType(element, count, scalable)
        if self.accept("target"):
            self.expect("(")
            name = self.string()
            parameters: list[Type | int] = []
            while self.accept(","):
                parameters.append(self.unsigned(32) if is_digits(self.peek()) else self.type())
            self.expect(")")
            return TargetType(name, parameters)
        raise self.expected("a type")
