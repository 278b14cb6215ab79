"""The one place that decides what may be written, and how it is spelled."""

from __future__ import annotations

import re
from typing import Any

from attributor.ir.model.attributes import AttributeSet, print_order, spell_attribute
from attributor.ir.model.effects import Captures, MemoryEffects
from attributor.ir.parse.source import COMMENT, NAME_CHARACTERS, STRING

OLDEST_VERSION = 16
NEWEST_VERSION = 22

# The version that first reads a keyword. Dropping any of these attributes or flags is sound,
# except `noext`, which no analysis adds.
_INTRODUCED = {
    "nofpclass": 17,
    "dead_on_unwind": 18,
    "writable": 18,
    "disjoint": 18,
    "nneg": 18,
    "splat": 19,
    "range": 19,
    "initializes": 19,
    "nusw": 19,
    "#dbg_": 19,
    "samesign": 20,
    "noext": 20,
    "!noalias.addrspace": 20,
    "captures": 21,
    "errnomem": 21,
    "dead_on_return": 21,
    "target_mem": 22,
    "nocreateundeforpoison": 22,
}
# Flags that older instructions already had.
_FLAG_INTRODUCED = {"getelementptr": 19, "trunc": 19, "uitofp": 19, "fptrunc": 20, "fpext": 20}
# A newer memory location, and the one that used to include it.
_SPLIT_FROM = {
    "errnomem": "other",
    "target_mem0": "inaccessiblemem",
    "target_mem1": "inaccessiblemem",
}


class Dialect:
    """What the LLVM that will read our output understands.

    `version` is the one asked for, else that of the clang or flang that wrote the module, else
    the newest. The text has the last word: what it already uses may be written, and where it
    uses an older spelling, new text does too.
    """

    __slots__ = ("_code", "_found", "_source", "is_stated", "version")

    def __init__(self, version: int | None = None, source: str = "") -> None:
        self.version = version or NEWEST_VERSION
        self.is_stated = version is not None
        self._source = source
        self._code: str | None = None
        self._found: dict[str, bool] = {}

    def __repr__(self) -> str:
        return f"<Dialect of LLVM {self.version}>"

    def _text_has(self, word: str, rest: str = "") -> bool:
        """Whether `word`, followed by the pattern `rest`, occurs outside comments and strings."""
        found = self._found.get(word + rest)
        if found is None:
            found = False
            if word in self._source:
                if self._code is None:
                    self._code = re.sub(f"{STRING}|{COMMENT}", " ", self._source)
                literal = re.escape(word)
                pattern = f"{literal}(?<![{NAME_CHARACTERS}%@!]{literal}){rest}"
                found = re.search(pattern, self._code) is not None
            self._found[word + rest] = found
        return found

    def supports(self, keyword: str) -> bool:
        """Whether an attribute, a flag or `splat` may be written."""
        introduced = _INTRODUCED.get(keyword)
        if introduced is None:
            return True
        if self.version >= introduced and not (introduced >= 21 and self._has_nocapture):
            return True
        return self._text_has(keyword)

    def supports_flag(self, opcode: str, flag: str) -> bool:
        if flag == "inbounds" or self.version >= _FLAG_INTRODUCED.get(opcode, 0):
            return self.supports(flag)
        return self._text_has(opcode, rf"(?:\s+[a-z]+)*?\s+{flag}\b")

    @property
    def _has_nocapture(self) -> bool:
        return self._text_has("nocapture", r"\b(?!:)")

    @property
    def uses_nocapture(self) -> bool:
        """`nocapture` rather than `captures(none)`."""
        return self._has_nocapture or not self.supports("captures")

    @property
    def lifetime_has_size(self) -> bool:
        """Whether `llvm.lifetime.start` and `.end` take a size before the pointer."""
        marker = r"[.\w]++\s*+\(\s*+"
        if self._text_has("@llvm.lifetime.", marker + "i64"):
            return True
        return self.version < 22 and not self._text_has("@llvm.lifetime.", marker + "ptr")

    @property
    def uses_debug_records(self) -> bool:
        """`#dbg_value(...)` rather than calls of `llvm.dbg.value`."""
        if self._text_has("#dbg_"):
            return True
        return self.version >= 19 and not self._text_has("@llvm.dbg.")

    @property
    def allows_numbering_gaps(self) -> bool:
        """Whether `%5` may follow `%3`, which keeps the diff of an erasure small."""
        return self.is_stated and self.version >= 19

    @property
    def memory_locations(self) -> tuple[str, ...]:
        return tuple(
            location
            for location in MemoryEffects.LOCATIONS
            if location not in _SPLIT_FROM or self.supports(location.rstrip("01"))
        )

    def expressible(self, effects: MemoryEffects) -> MemoryEffects:
        """What `effects` means once written: locations that the dialect lacks share an access."""
        missing = [where for where in _SPLIT_FROM if where not in self.memory_locations]
        for location in missing:
            holder = _SPLIT_FROM[location]
            effects = effects.with_(holder, effects.access(holder) | effects.access(location))
        return self._unfold(effects)

    def _unfold(self, effects: MemoryEffects) -> MemoryEffects:
        for location, holder in _SPLIT_FROM.items():
            differs = effects.access(location) != effects.access(holder)
            if differs and not self.supports(location.rstrip("01")):
                effects = effects.with_(location, effects.access(holder))
        return effects

    def spell_attributes(self, attributes: AttributeSet, in_group: bool = False) -> str:
        items = sorted(filter(None, map(self._adapt, attributes.items())), key=print_order)
        return " ".join(
            self.expressible(value)._spell(self.memory_locations)
            if name == "memory"
            else spell_attribute(name, value, in_group)
            for name, value in items
        )

    def _adapt(self, item: tuple[str, Any]) -> tuple[str, Any] | None:
        if item == ("captures", Captures.NONE) and self.uses_nocapture:
            return "nocapture", True
        return item if self.supports(item[0]) else None
