"""Writes an edited body: the text that still holds is copied, the rest is printed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ._function import Block, Function
from ._instruction import Instruction
from ._operations import Phi
from ._source import token_end
from ._types import METADATA, VOID

if TYPE_CHECKING:
    from ._writer import Writer

_REST_OF_LINE = re.compile(r"(?:[ \t]+|/\*(?s:.*?)\*/)*+(?:;[^\r\n]*+)?(?:\r\n|\n|\r|\Z)")
_PREDECESSORS = re.compile(r"; (?:preds = [^\r\n]*|No predecessors!)")
_COMMENT_COLUMN = 50


def end_of_line(source: str, position: int) -> int:
    """After the comment and line end that follow `position`; itself if more code comes first."""
    match = _REST_OF_LINE.match(source, position)
    return position if match is None else match.end()


def comment_lines(lead: str) -> str:
    """What should stay of the text before something that is erased."""
    if not lead.strip():
        return ""
    return lead if "/*" in lead else lead[: lead.rfind("\n") + 1]


class BodyWriter:
    """The text is cut into items: labels, debug records, instructions, directives and the `}`.

    Each is a lead of blank and comment lines, the code, and the rest of its last line.
    """

    def __init__(self, writer: Writer, function: Function) -> None:
        self.writer = writer
        self.function = function
        self.newline = writer.newline
        self.parts: list[str] = []
        self.items: list[tuple[str, str, str]] = []
        self.index_of: dict[int, int] = {}  # by first token
        self.live: set[int] = set()
        self.last_index: int | None = -1
        self.next_number = max((a._number for a in function.arguments), default=-1) + 1

    def _cut(self) -> None:
        text = self.function._text
        if text is None or self.writer.reprint:
            self.parts.append("{" + self.newline)
            return
        source, offsets, starts = text.source, text.offsets(), text.item_starts
        position = end_of_line(source, text.start + 1)
        self.parts.append(source[text.start : position])
        for index, start in enumerate(starts[:-1]):
            code_end = token_end(source, offsets[starts[index + 1] - 1])
            code_start, end = offsets[start], end_of_line(source, code_end)
            lead, code = source[position:code_start], source[code_start:code_end]
            self.items.append((lead, code, source[code_end:end]))
            self.index_of[start], position = index, end
        self.index_of[starts[-1]] = len(self.items)
        self.items.append((source[position : text.end - 1], "}", ""))
        for block in self.function.blocks:
            if self._has_label(block):
                self.live.add(self.index_of[block._at])
            for instruction in block.instructions:
                starts = [instruction._at, *(record._at for record in instruction.debug_records)]
                self.live.update(self.index_of[at] for at in starts if at >= 0)

    def _has_label(self, block: Block) -> bool:
        return block._at in self.index_of and self.items[self.index_of[block._at]][1][-1] == ":"

    def _start_line(self) -> None:
        if not self.parts[-1].endswith("\n"):
            self.parts.append(self.newline)

    def _emit(self, at: int, code: str | None, indent: str, tail: str | None = None) -> None:
        """Write the item that started at token `at`, with new `code` or `tail` if given."""
        index = self.index_of.get(at)
        if index is None:
            self._start_line()
            self.parts.append(f"{indent}{code}{tail or self.newline}")
        else:
            if index - 1 != self.last_index:
                self._start_line()
            first = index
            while first and first - 1 not in self.live:
                first -= 1
            erased = "".join(comment_lines(item[0]) for item in self.items[first:index])
            lead, old_code, old_tail = self.items[index]
            self.parts.append(erased + lead + (code or old_code) + (tail or old_tail))
        self.last_index = index

    def write(self) -> str:
        self._cut()
        writer, text = self.writer, self.function._text
        for block in self.function.blocks:
            self._label(block)
            for instruction in block.instructions:
                for record in instruction.debug_records:
                    is_kept = record._at in self.index_of and not any(
                        map(writer.is_stale_metadata, record.arguments)
                    )
                    self._emit(record._at, None if is_kept else writer.record(record), "    ")
                self._instruction(instruction)
        for at, value, indexes in text.use_orders if text and writer.keeps_use_orders else ():
            self._emit(at, writer.use_order(value, indexes) if writer.reprint else None, "  ")
            self.live.add(self.index_of.get(at, -1))
        if text is not None and self.items:
            self._emit(text.item_starts[-1], None, "")
        else:
            self.parts.append("}")
        return "".join(self.parts)

    def _is_numbered_in_turn(self, value: Block | Instruction) -> bool:
        """Whether the value would get its number even if the text did not state it."""
        if value.name:
            return False
        number = self.writer.number(value)
        is_next, self.next_number = number == self.next_number, number + 1
        return is_next

    def _label(self, block: Block) -> None:
        is_implied = self._is_numbered_in_turn(block)
        label = self.writer.local(block)[1:] + ":"
        if not self._has_label(block):
            is_entry = block._previous is None
            if is_implied and (is_entry or block._at in self.index_of):
                return
            comment = "" if is_entry else self._predecessors(block)
            line = f"{label.ljust(_COMMENT_COLUMN - 1)} {comment}".rstrip()
            self._emit(-1, line, "" if is_entry else self.newline)
            return
        _, old_label, tail = self.items[self.index_of[block._at]]
        if block not in self.writer.renumbered and (block.name or old_label[0] != '"'):
            label = old_label
        if match := _PREDECESSORS.search(tail):
            comment = self._predecessors(block)
            if sorted(re.split(r"[=,] ", comment)) == sorted(re.split(r"[=,] ", match[0])):
                comment = match[0]
            before = tail[: match.start()]
            if len(label) != len(old_label) and not before.strip(" "):
                before = " " * max(len(before) + len(old_label) - len(label), 1)
            tail = before + comment + tail[match.end() :]
        self._emit(block._at, label, "", tail)

    def _predecessors(self, block: Block) -> str:
        names = ", ".join(map(self.writer.local, reversed(block.predecessors)))
        return f"; preds = {names}" if names else "; No predecessors!"

    def _instruction(self, instruction: Instruction) -> None:
        is_implied = instruction.type is VOID or self._is_numbered_in_turn(instruction)
        index = self.index_of.get(instruction._at)
        is_kept = (
            index is not None
            and (is_implied or self.items[index][1][0] == "%")
            and not self._is_stale(instruction)
        )
        code = None if is_kept else self.writer.instruction(instruction, self.newline)
        self._emit(instruction._at, code, "  ")

    def _is_stale(self, instruction: Instruction) -> bool:
        writer = self.writer
        if instruction._dirty or instruction in writer.stale or instruction in writer.renumbered:
            return True
        if isinstance(instruction, Phi) and not writer.renumbered.isdisjoint(
            instruction.incoming_blocks
        ):
            return True
        wrapped = [value for value in instruction.operands if value.type is METADATA]
        return any(map(writer.is_stale_metadata, [*wrapped, *instruction._metadata.values()]))
