"""The grammar of attributes and calling conventions. Older spellings become the newest."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import reduce
from operator import and_
from typing import Any

from attributor.ir.model.attributes import NO_ATTRIBUTES, AttributeSet, union
from attributor.ir.model.effects import ACCESS_NAMES, READ, WRITE, Captures, MemoryEffects
from attributor.ir.model.globals import LINKAGES
from attributor.ir.model.names import quote
from attributor.ir.model.types import IntType
from attributor.ir.parse.constants import CONSTANT_WORDS, words
from attributor.ir.parse.metadata import MetadataParser
from attributor.ir.parse.parser import starts_type

_TYPED = words("byval byref sret inalloca preallocated elementtype")
_NUMERIC = words("dereferenceable dereferenceable_or_null")
_WITH_ARGUMENTS = _TYPED.union(
    _NUMERIC, words("memory captures range initializes allockind allocsize vscale_range nofpclass")
)
_NOT_OF_VALUES = CONSTANT_WORDS.union(
    words("addrspace define declare attributes module source_filename"),
    words("uselistorder uselistorder_bb default hidden protected dllimport dllexport dso_local"),
    words("dso_preemptable thread_local unnamed_addr local_unnamed_addr"),
    LINKAGES,
)
_OLD_MEMORY = {
    "readnone": MemoryEffects.NONE,
    "readonly": MemoryEffects.of({}, READ),
    "writeonly": MemoryEffects.of({}, WRITE),
    "argmemonly": MemoryEffects.of({"argmem": READ | WRITE}),
    "inaccessiblememonly": MemoryEffects.of({"inaccessiblemem": READ | WRITE}),
    "inaccessiblemem_or_argmemonly": MemoryEffects.of(
        {"argmem": READ | WRITE, "inaccessiblemem": READ | WRITE}
    ),
}
_WIDEST_RANGE = 2048  # bits; an unsigned bound takes as much memory as its type is wide
_WORD = re.compile(r"(?![us]0x)[a-z_][a-zA-Z0-9_]*")
_CONVENTION = re.compile(r"\w*cc\d*|(?:amdgpu|spir|ptx|aarch64)_\w+")
_NUMBERED_CONVENTIONS = {
    0: "ccc",
    8: "fastcc",
    9: "coldcc",
    71: "ptx_kernel",
    76: "spir_kernel",
    91: "amdgpu_kernel",
}


class AttributeParser(MetadataParser):
    def calling_convention(self) -> str:
        token = self.tokens[self.at]
        if token in self.types or not _CONVENTION.fullmatch(token):
            return "ccc"
        self.at += 1
        if token == "cc" or (token[:2] == "cc" and token[2:].isdigit()):
            number = self.unsigned(32) if token == "cc" else self.number_in(token[2:])
            return _NUMBERED_CONVENTIONS.get(number, f"cc {number}")
        if self.accept("("):
            token += f"({self.unsigned(32)})"
            self.expect(")")
        return token

    def _is_attribute(self, token: str) -> bool:
        known = self.reader.attribute_words.get(token)
        if known is None:
            if token[:1] == '"':
                return token[-1] == '"'
            known = bool(_WORD.fullmatch(token)) and not starts_type(token)
            known = known and token not in _NOT_OF_VALUES and not _CONVENTION.fullmatch(token)
            self.reader.attribute_words[token] = known
        return known

    def value_attributes(self) -> AttributeSet:
        """Those of a parameter, an argument or a result."""
        tokens, start = self.tokens, self.at
        if tokens[start][:1] in "%@" or not self._is_attribute(tokens[start]):
            return NO_ATTRIBUTES
        # Most lists have been seen before, so guess where this one ends and look it up.
        at, is_word = start, self.reader.attribute_words.get
        while is_word(tokens[at]):
            at += 4 if tokens[at + 1] == "(" else 2 if tokens[at] == "align" else 1
        attributes = self.reader.attribute_sets.get(tuple(tokens[start:at]))
        if attributes is not None and (tokens[at][:1] == "%" or not self._is_attribute(tokens[at])):
            self.at = at
            return attributes
        found: dict[str, Any] = {}
        while self._is_attribute(tokens[self.at]):
            self._attribute(found)
        key = tuple(tokens[start : self.at])
        attributes = self.reader.attribute_sets.get(key)
        if attributes is None:
            attributes = self.reader.attribute_sets[key] = AttributeSet(found)
        return attributes

    def function_attributes(
        self, stop: Container[str] = (), one_line: bool = False
    ) -> AttributeSet:
        """Those of a function, a call site or a variable, up to a word in `stop`.

        With `one_line`, a word on a new line that is followed by a type is taken to be a
        mistyped opcode and not an unknown attribute.
        """
        named: list[AttributeSet] = []
        found: dict[str, Any] = {}
        while (token := self.tokens[self.at]) not in stop and token[:1] not in "%,!":
            if token[0] == "#" and token[1:].isdigit():
                # Like LLVM, take a group that is not defined to be empty.
                named.append(self.module._groups.get(self.number_in(token[1:]), NO_ATTRIBUTES))
                self.at += 1
            elif self._is_attribute(token) and not (one_line and self._looks_like_opcode()):
                self._attribute(found)
            else:
                break
        groups = union(named)
        if not found:
            return groups
        old = [_OLD_MEMORY[name] for name in _OLD_MEMORY if found.pop(name, False)]
        if old:
            found["memory"] = self.module.dialect._unfold(reduce(and_, old))
        return AttributeSet(found) | groups

    def _looks_like_opcode(self) -> bool:
        if not starts_type(self.tokens[self.at + 1]):
            return False
        gap = self.reader.source[self.offset(self.at - 1) : self.offset(self.at)]
        return "\n" in gap or "\r" in gap

    def _attribute(self, found: dict[str, Any]) -> None:
        name = self.tokens[self.at]
        if name[0] == '"':
            name = quote(self.string())
            found[name] = self.string() if self.accept("=") else True
            return
        self.at += 1
        following = self.tokens[self.at]
        if name in ("align", "alignstack") and following != "(":
            self.accept("=")
            if not (name == "alignstack" and self.accept("0")):  # which says nothing
                found[name] = self.alignment()
        elif name == "nocapture":
            found["captures"] = Captures.NONE
        elif following == "(" or name in _WITH_ARGUMENTS:
            self.expect("(")
            start, value = self.at, self._arguments(name)
            if value is None:  # kept, like an attribute that we do not know
                text = " ".join(self.tokens[start : self.at]).replace(" ,", ",")
                name, value = f"{name}({text})", True
            found[name] = value
            self.expect(")")
        else:
            found[name] = True

    def _arguments(self, name: str) -> object:
        if name in _TYPED:
            return self.type()
        if name in _NUMERIC:
            return self.unsigned()
        match name:
            case "align" | "alignstack":
                return self.alignment()
            case "memory":
                return self._memory()
            case "captures":
                return self._captures()
            case "allockind":
                return frozenset(self.string().split(","))
            case "allocsize" | "vscale_range":
                first = self.unsigned(32)
                return (first, self.unsigned(32)) if self.accept(",") else (first,)
            case "range":
                type = self.type()
                if not isinstance(type, IntType):
                    raise self.error("a range needs an integer type", self.at - 1)
                low, high = self.integer_pair()
                if type.bits <= _WIDEST_RANGE:
                    return type, low % (1 << type.bits), high % (1 << type.bits)
                return None
            case "initializes":
                ranges: list[tuple[int, int]] = []
                while not ranges or self.accept(","):
                    self.expect("(")
                    ranges.append(self.integer_pair())
                    if max(map(abs, ranges[-1])) >> 64:
                        raise self.error("an offset must fit in 64 bits", self.at - 1)
                    self.expect(")")
                return tuple(ranges)
            case "nofpclass":
                return frozenset(self._balanced())
        return " ".join(self._balanced()).replace(" ,", ",")

    def _balanced(self) -> list[str]:
        """The tokens up to the parenthesis that closes the one just passed."""
        start, depth = self.at, 0
        while (token := self.peek()) != ")" or depth:
            if token in ("", '"'):
                raise self.expected("')'")
            depth += (token == "(") - (token == ")")
            self.at += 1
        return self.tokens[start : self.at]

    def _label(self) -> str | None:
        token = self.peek()
        if token[-1:] == ":":
            self.at += 1
            return token[:-1]
        if self.tokens[self.at + 1] == ":":
            self.at += 2
            return token
        return None

    def _memory(self) -> MemoryEffects:
        default, accesses = 0, dict[str, int]()
        while True:
            at, location = self.at, self._label()
            access = ACCESS_NAMES.index(self.one_of(ACCESS_NAMES, "none, read, write or readwrite"))
            if location is None and accesses:
                raise self.error("the default access must come first", at)
            if location is None:
                default = access
            elif location in MemoryEffects.LOCATIONS[:-1]:
                accesses[location] = access
            else:
                raise self.error(f"'{location}' is not a kind of memory", at)
            if not self.accept(","):
                return self.module.dialect._unfold(MemoryEffects.of(accesses, default))

    def _captures(self) -> Captures:
        other: list[str] = []
        ret: list[str] | None = None
        while True:
            at, label = self.at, self._label()
            if label == "ret" and ret is None:
                ret = []
            elif label is not None:
                raise self.error(f"'{label}:' is not valid here", at)
            if not self.accept("none"):
                component = self.one_of(Captures.COMPONENTS, "none, address or provenance")
                (other if ret is None else ret).append(component)
            if not self.accept(","):
                return Captures(other, ret)
