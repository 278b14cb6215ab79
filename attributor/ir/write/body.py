"""Writes an edited body: the text that still holds is copied, the rest is printed."""

from __future__ import annotations

import re
from itertools import accumulate, count
from typing import TYPE_CHECKING

from attributor.ir.model.function import Block, Function
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.operations import Phi
from attributor.ir.model.types import METADATA, VOID
from attributor.ir.parse.index import skip_trivia
from attributor.ir.parse.source import padded_tokens

if TYPE_CHECKING:
    from attributor.ir.write.writer import Writer

_REST_OF_LINE = re.compile(r"(?:[ \t]+|/\*(?s:.*?)\*/)*+(?:;[^\r\n]*+)?(?:\r\n|\n|\r|\Z)")
_PREDECESSORS = re.compile(r"; (?:preds = [^\r\n]*|No predecessors!)")
_COMMENT_COLUMN = 50


def end_of_line(source: str, position: int) -> int:
    """After the comment and line end that follow `position`; itself if more code comes first."""
    if source[position : position + 1] == "\n":
        return position + 1
    match = _REST_OF_LINE.match(source, position)
    return position if match is None else match.end()


def comment_lines(lead: str) -> str:
    """What should stay of the text before something that is erased."""
    if not lead.strip():
        return ""
    return lead if "/*" in lead else lead[: max(lead.rfind("\n"), lead.rfind("\r")) + 1]


def _words(comment: str) -> list[str]:
    return sorted(comment.replace(",", "").split())


class BodyWriter:
    """The text is a row of items: labels, debug records, instructions, directives and the `}`.

    Each is a lead of blank and comment lines, the code, and the rest of its last line. A run of
    items that are all kept is copied in one piece.
    """

    def __init__(self, writer: Writer, function: Function) -> None:
        self.writer = writer
        self.function = function
        self.newline = writer.newline
        self.source = writer.source
        self.last_index: int | None = -1
        self.run_start: int | None = None  # the first of the kept items that are not copied yet
        self.next_number = 0
        for argument in function.arguments:
            if not argument._name:
                self.next_number = argument._number + 1
        self._live: set[int] | None = None
        text = function._text
        if text is None or writer.reprint:
            self.parts = ["{" + self.newline]
            self.index_of: dict[int, int] = {}  # by first token
            return
        self.tokens = padded_tokens(self.source, text.start, text.end)
        self.offsets = list(accumulate(map(len, self.tokens), initial=text.start))
        self.starts = text.item_starts
        self.index_of = dict(zip(self.starts, count(), strict=False))
        self.parts = [self.source[text.start : self._boundary(0)]]

    def _boundary(self, index: int) -> int:
        """Where the item before this one ends."""
        if index == len(self.starts):
            return self.offsets[-1]
        return end_of_line(self.source, self.offsets[self.starts[index]])

    def _item(self, index: int) -> tuple[str, str, str]:
        source, start, end = self.source, self._boundary(index), self._boundary(index + 1)
        code_start = skip_trivia(source, start)
        code_end = self.offsets[self.starts[index + 1]] if index + 1 < len(self.starts) else end
        return source[start:code_start], source[code_start:code_end], source[code_end:end]

    def _is_live(self, index: int) -> bool:
        if self._live is None:
            self._live = live = set()
            for block in self.function.blocks:
                if self._has_label(block):
                    live.add(block._at)
                for instruction in block.instructions:
                    live.add(instruction._at)
                    for record in instruction.debug_records:
                        live.add(record._at)
            if self.writer.keeps_use_orders and self.function._text:
                live.update(at for at, _, _ in self.function._text.use_orders)
        return self.starts[index] in self._live

    def _has_label(self, block: Block) -> bool:
        return block._at in self.index_of and self.tokens[block._at][-1] == ":"

    def _end_run(self) -> None:
        if self.run_start is not None and self.last_index is not None:
            start, end = self._boundary(self.run_start), self._boundary(self.last_index + 1)
            self.parts.append(self.source[start:end])
            self.run_start = None

    def _start_line(self) -> None:
        if not self.parts[-1].endswith(("\n", "\r")):
            self.parts.append(self.newline)

    def _emit(self, at: int, code: str | None, indent: str, tail: str | None = None) -> None:
        """Write the item that started at token `at`, with new `code` or `tail` if given."""
        index = self.index_of.get(at)
        if index is None:
            self._end_run()
            self._start_line()
            self.parts.append(f"{indent}{code}{tail or self.newline}")
        elif index - 1 == self.last_index and code is None and tail is None:
            if self.run_start is None:
                self.run_start = index
        else:
            self._end_run()
            erased = ""
            if index - 1 != self.last_index:
                self._start_line()
                first = index
                while first and not self._is_live(first - 1):
                    first -= 1
                erased = "".join(comment_lines(self._item(n)[0]) for n in range(first, index))
            lead, old_code, old_tail = self._item(index)
            self.parts.append(erased + lead + (code or old_code) + (tail or old_tail))
        self.last_index = index

    def write(self) -> str:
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
        if text is not None and self.index_of:
            self._emit(text.item_starts[-1], None, "")
            self._end_run()
        else:
            self.parts.append("}")
        return "".join(self.parts)

    def _is_numbered_in_turn(self, value: Block | Instruction) -> bool:
        """Whether the value would get its number even if the text did not state it."""
        if value._name:
            return False
        number = self.writer.number(value)
        is_next, self.next_number = number == self.next_number, number + 1
        return is_next

    def _label(self, block: Block) -> None:
        is_implied = self._is_numbered_in_turn(block)
        has_label = self._has_label(block)
        if has_label and block._previous is None and block not in self.writer.renumbered:
            if block._name:  # the entry has no predecessors to list
                self._emit(block._at, None, "")
                return
        label = self.writer.local(block)[1:] + ":"
        if not has_label:
            is_entry = block._previous is None
            if is_implied and (is_entry or block._at in self.index_of):
                return
            comment = "" if is_entry else self._predecessors(block)
            line = f"{label.ljust(_COMMENT_COLUMN - 1)} {comment}".rstrip()
            self._emit(-1, line, "" if is_entry else self.newline)
            return
        _, old_label, tail = self._item(self.index_of[block._at])
        if block not in self.writer.renumbered and (block.name or old_label[0] != '"'):
            label = old_label
        if match := _PREDECESSORS.search(tail):
            comment = self._predecessors(block)
            if comment != match[0] and _words(comment) == _words(match[0]):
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
        at = instruction._at
        is_implied = instruction.type is VOID or self._is_numbered_in_turn(instruction)
        is_kept = (
            not instruction._dirty
            and at in self.index_of
            and (is_implied or self.tokens[at + 1][-1] == "=")
            and not (self.writer.may_have_stale_text and self._is_stale(instruction))
        )
        code = None if is_kept else self.writer.instruction(instruction, self.newline)
        self._emit(at, code, "  ")

    def _is_stale(self, instruction: Instruction) -> bool:
        writer = self.writer
        if instruction in writer.stale or instruction in writer.renumbered:
            return True
        if isinstance(instruction, Phi):
            if not writer.renumbered.isdisjoint(instruction.incoming_blocks):
                return True
        for value in instruction.operands:
            if value.type is METADATA and writer.is_stale_metadata(value):
                return True
        attachments = instruction._metadata
        return bool(attachments) and any(map(writer.is_stale_metadata, attachments.values()))
