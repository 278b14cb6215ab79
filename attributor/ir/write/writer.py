"""Writes a module: each definition as it was read, unless an edit has outdated its text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from attributor.ir.errors import EditError
from attributor.ir.model.attributes import AttributeSet
from attributor.ir.model.constants import leaves, users_through_constants
from attributor.ir.model.function import Argument, Block, Function
from attributor.ir.model.globals import Comdat, GlobalValue
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.metadata import MDNode, MetadataValue
from attributor.ir.model.module import Module
from attributor.ir.model.names import quote, spell, spell_metadata_name
from attributor.ir.model.types import StructType, Type
from attributor.ir.model.values import Value
from attributor.ir.parse.source import COMMENT, STRING, Entry
from attributor.ir.write.body import BodyWriter, comment_lines, end_of_line
from attributor.ir.write.printer import Printer, numbering

# The order of a file that LLVM writes. Something new goes after the last of its own section.
_SECTIONS = {
    kind: rank
    for rank, kinds in enumerate(
        [
            "source_filename",
            "datalayout",
            "triple",
            "module",
            "type",
            "comdat",
            "global",
            "define declare",
            "uselistorder uselistorder_bb",
            "attributes",
            "named",
            "node",
            "summary",
        ]
    )
    for kind in kinds.split()
}
_ATTRIBUTES_COMMENT = re.compile(
    r"(?<![^\r\n]); Function Attrs: ([^\r\n]*)(?:\n|\r\n?)(?=[ \t]*\Z)"
)


def _free_group_numbers(module: Module) -> Iterator[int]:
    """A number may be used without being defined."""
    taken = set(map(int, re.findall(r"#([0-9]{1,10})\b", module._source)))
    yield from (n for n in count(max(module._groups, default=-1) + 1) if n not in taken)


class Writer(Printer):
    module: Module

    def __init__(self, module: Module, reprint: bool) -> None:
        super().__init__(module)
        self.reprint = reprint
        self.source = source = module._source
        first_line_end = re.search("\n|\r\n?", source)
        self.newline = first_line_end[0] if first_line_end else "\n"
        self.keeps_use_orders = not module._journal.uses_changed
        self.renumbered = set(module._renamed)  # what the text knows by another name or number
        self.stale: set[Value] = set()  # users of what is renumbered, and bodies to look through
        self._has_attribute_comments = not reprint and "; Function Attrs:" in source
        self._group_numbers = {group: n for n, group in reversed(module._groups.items())}
        self._group_references: dict[AttributeSet, str] = {}
        self._free_group_numbers = _free_group_numbers(module)
        self._node_numbers: dict[MDNode, int] = {}
        self._first_node_number = 1 + max(
            (node._number or 0 for node in module._reader.nodes.values()), default=-1
        )
        self._new_nodes: list[MDNode] = []
        self._new_comdats: dict[str, Comdat] = {}
        self._written_names: set[str] = set()
        self._added: dict[str, list[str]] = {kind: [] for kind in _SECTIONS}
        self._find_stale()
        self.may_have_stale_text = bool(self.renumbered) or not self.keeps_use_orders

    def _find_stale(self) -> None:
        module = self.module
        for function in module.functions:
            if function._body_dirty:
                for value, number in numbering(function).items():
                    if isinstance(value, (Instruction, Block)) and value._number != number:
                        self.renumbered.add(value)
        users = users_through_constants(self.renumbered)
        self.stale.update(users, (user.function for user in users if isinstance(user, Instruction)))
        if "!" in self.source or "metadata" in self.source or "#dbg_" in self.source:
            for symbol in (*module._erased, *module._replacements, *module._renamed):
                self.stale.update(module._reader.mentioning(symbol))  # perhaps in metadata

    def is_stale_metadata(self, item: Any) -> bool:
        """Whether the text of a metadata operand names a value that is gone or renumbered."""
        if isinstance(item, MetadataValue):
            item = item._metadata
        if isinstance(item, MDNode):
            return item._number is None and self._has_stale_operands(item)
        if isinstance(item, Value):
            is_renumbered = not self.renumbered.isdisjoint(leaves(item))
            return is_renumbered or self.module._current(item) is not item
        return isinstance(item, tuple) and any(map(self.is_stale_metadata, item))

    def _has_stale_operands(self, node: MDNode) -> bool:
        return any(map(self.is_stale_metadata, (*node._operands, *node._fields.values())))

    def number(self, value: Block | Instruction) -> int:
        return numbering(value.function)[value] if value in self.renumbered else value._number

    def local(self, value: Instruction | Argument | Block) -> str:
        if not isinstance(value, Argument) and not value.is_attached:
            raise EditError(f"{value!r} is used, but is not part of any function")
        return "%" + spell(value._name) if value._name else super().local(value)

    def function_attributes(self, attributes: AttributeSet) -> str:
        if not attributes._values:
            return ""
        text = self._group_references.get(attributes)
        if text is None:
            text = self._group_references[attributes] = self._group_reference(attributes)
        return text

    def _group_reference(self, attributes: AttributeSet) -> str:
        if attributes not in self._group_numbers:
            if "memory" in attributes:
                effects = self.dialect.expressible(attributes["memory"])
                attributes = attributes.with_("memory", effects)
            attributes = attributes.without(
                *(name for name in attributes if not self.dialect.supports(name))
            )
        if not attributes:
            return ""
        if attributes not in self._group_numbers:
            number = self._group_numbers[attributes] = next(self._free_group_numbers)
            self._added["attributes"].append(self._group(number, attributes))
        return f"#{self._group_numbers[attributes]}"

    def _group(self, number: int, attributes: AttributeSet) -> str:
        return f"attributes #{number} = {{ {self.dialect.spell_attributes(attributes, True)} }}"

    def node(self, node: MDNode) -> str:
        if node._module is self.module:
            return self.node_body(node) if node._number is None else f"!{node._number}"
        if node.kind in ("DIExpression", "DIArgList"):
            return self.node_body(node)
        return self._numbered_node(node)

    def _numbered_node(self, node: MDNode) -> str:
        if node not in self._node_numbers:
            self._node_numbers[node] = self._first_node_number + len(self._new_nodes)
            self._new_nodes.append(node)
        return f"!{self._node_numbers[node]}"

    def _placement(self, symbol: GlobalValue) -> list[str]:
        if symbol._comdat is not None and symbol._comdat.name not in self.module._comdats:
            self._new_comdats[symbol._comdat.name] = symbol._comdat
        return Printer._placement(self, symbol)

    def use_order(self, value: Value, indexes: Iterable[int], top_level: bool = False) -> str:
        order = f"{{ {', '.join(map(str, indexes))} }}"
        if top_level and isinstance(value, Block):
            return f"uselistorder_bb {self.reference(value.function)}, {self.local(value)}, {order}"
        return f"uselistorder {self.typed(value)}, {order}"

    def write(self) -> str:
        source, newline = self.source, self.newline
        position = int(source.startswith("\ufeff"))
        pieces = []
        for entry in self.module._entries:
            end = end_of_line(source, entry.end)
            lead, tail = source[position : entry.start], source[entry.end : end]
            position = end
            if self.reprint:
                lead, tail = newline if entry.kind in ("define", "declare") else "", newline
            code, subject = self._definition(entry), entry.subject
            if isinstance(subject, Function) and (subject._dirty or not code):
                lead = self._refresh_comment(lead, subject)
            pieces.append(lead + code + tail if code else comment_lines(lead))
        self._add_new_definitions()

        for index, texts in self._insertions().items():
            before = "".join(texts)
            if index == len(pieces):
                pieces.append(newline * (bool(pieces) and pieces[-1][-1:] not in "\r\n") + before)
            else:
                starts_line = not index or pieces[index - 1][-1:] in "\r\n"
                pieces[index] = newline * (not starts_line) + before + pieces[index]
        if not self.reprint:
            pieces = [source[: source.startswith("\ufeff")], *pieces, source[position:]]
        text = self._renumber_globals("".join(pieces))
        return text if text.lstrip("\ufeff\0 \t\r\n\v\f") else "; This module is empty." + newline

    def _insertions(self) -> dict[int, list[str]]:
        """The new definitions, by the index of the entry that they go before."""
        last = {_SECTIONS[entry.kind]: index for index, entry in enumerate(self.module._entries)}
        insertions: dict[int, list[str]] = {}
        for kind, texts in self._added.items():
            if texts:
                rank = _SECTIONS[kind]
                # Settings must lead the file, and a type must be defined before it is used.
                earlier = [last[r] for r in last if r <= rank and (r < 3 or rank > 2)]
                index = max(earlier, default=-1) + 1
                is_apart = rank not in last and index and rank > 2 and kind != "define"
                lines = [self.newline] * bool(is_apart) + [text + self.newline for text in texts]
                insertions.setdefault(index, []).extend(lines)
        return insertions

    def _add_new_definitions(self) -> None:
        module, added = self.module, self._added
        kinds = {entry.kind for entry in module._entries}
        for kind in ("datalayout", "triple"):
            if kind not in kinds and (text := self._setting(kind)):
                added[kind].append(f"target {kind} = {quote(text)}")
        for key, struct in module._structs.items():
            if key not in module._reader.types:
                added["type"].append(self._type(key, struct))
        for symbol in module.symbols:
            if symbol._offset >= 0:
                continue
            if isinstance(symbol, Function):
                lead = self._refresh_comment(self.newline, symbol)
                added["define"].append(lead + self._function(symbol, None))
            else:
                added["global"].append(self.global_definition(symbol))
        added["comdat"] += map(self._comdat, self._new_comdats.values())
        for name in module._named_metadata:
            if name not in self._written_names:
                added["named"].append(self._named_metadata(name))
        for node in self._new_nodes:  # printing one may add more
            added["node"].append(f"{self._numbered_node(node)} = {self.node_body(node)}")

    def _setting(self, kind: str) -> str:
        return self.module.triple if kind == "triple" else str(self.module._data_layout)

    def _type(self, key: str, type: Type) -> str:
        is_struct = isinstance(type, StructType) and str(type) == key
        return f"{key} = type {type._spell() if is_struct else type}"

    def _comdat(self, comdat: Comdat) -> str:
        return f"${spell(comdat.name)} = comdat {comdat.selection}"

    def _named_metadata(self, name: str) -> str:
        nodes = [
            self.node(node) if node._number is not None or node.kind else self._numbered_node(node)
            for node in self.module._named_metadata[name]
        ]
        return f"!{spell_metadata_name(name)} = !{{{', '.join(nodes)}}}"

    def _definition(self, entry: Entry) -> str:
        """Its text now, or nothing if it is gone."""
        module, kind, subject = self.module, entry.kind, entry.subject
        old = "" if self.reprint else self.source[entry.start : entry.end]
        match kind:
            case "node":
                may_be_stale = module._journal.uses_changed and "@" in old
                is_stale = may_be_stale and self._has_stale_operands(subject._read())
                if old and not (is_stale or subject._dirty):
                    return old
                return f"!{subject._number} = {self.node_body(subject)}"
            case "define" | "declare" | "global" if not subject.is_attached:
                return ""
            case "define" | "declare":
                return self._function(subject, entry if old else None)
            case "global":
                return old if old and self._is_kept(subject) else self.global_definition(subject)
            case "named":
                nodes = module._named_metadata.get(subject)
                is_repeated = subject in self._written_names
                self._written_names.add(subject)
                as_read = module._reader.named_metadata[subject]
                if old and (nodes is as_read or nodes == as_read):
                    return old
                return "" if is_repeated or nodes is None else self._named_metadata(subject)
            case "triple" | "datalayout":
                text = self._setting(kind)
                return old if old and text == subject else f"target {kind} = {quote(text)}"
            case "uselistorder" | "uselistorder_bb":
                if not self.keeps_use_orders:
                    return ""
                return old or self.use_order(subject[0], subject[1], top_level=True)
            case "summary":  # it lists the symbols, and is not modelled
                if module._erased or any(isinstance(v, GlobalValue) for v in module._renamed):
                    return ""
                return self.source[entry.start : entry.end]
            case "attributes":
                return old or self._group(*subject)
            case "type":
                return old or self._type(*subject)
            case "comdat":
                return old or self._comdat(subject)
        return old or f"{'module asm' if kind == 'module' else kind + ' ='} {quote(subject)}"

    def _is_kept(self, symbol: GlobalValue) -> bool:
        if symbol._dirty:
            return False
        for value in symbol.operands:
            if value._is_composite and value in self.stale:
                return False
        attachments = symbol._attachments
        return not attachments or not any(self.is_stale_metadata(node) for _, node in attachments)

    def _function(self, function: Function, entry: Entry | None) -> str:
        text = function._text
        if entry is not None and self._is_kept(function):
            header = self.source[entry.start : entry.end if text is None else text.start]
        else:
            header = self.header(function) + ("" if function.is_declaration else " ")
        if function.is_declaration:
            return header
        if entry is not None and text is not None and not function._body_dirty:
            body = self.source[text.start : text.end]
            if function not in self.stale and (self.keeps_use_orders or "uselistorder" not in body):
                return header + body
        function._read_body()
        return header + BodyWriter(self, function).write()

    def _refresh_comment(self, lead: str, function: Function) -> str:
        """Bring the `; Function Attrs:` line at the end of `lead` up to date."""
        if not self._has_attribute_comments:
            return lead
        attributes = function.attributes
        plain = attributes.without(*(name for name in attributes if name[0] == '"'))
        text = self.attributes(plain) if function.is_attached else ""
        line = f"; Function Attrs: {text}{self.newline}" if text else ""
        match = _ATTRIBUTES_COMMENT.search(lead)
        if match is None:
            return lead + line if lead.endswith(("\r", "\n")) else lead
        if sorted(match[1].split()) == sorted(text.split()):
            return lead
        return lead[: match.start()] + line + lead[match.end() :]

    def _renumber_globals(self, text: str) -> str:
        """Close the gaps that erased `@N` globals leave, which only newer readers allow."""
        renamed = (value for value in self.module._renamed if isinstance(value, GlobalValue))
        if all(symbol._number < 0 for symbol in (*self.module._erased, *renamed)):
            return text
        unnamed = [symbol._number for symbol in self.module.symbols if not symbol.name]
        numbers = {old: new for new, old in enumerate(unnamed)}
        return re.sub(
            f"{STRING}|{COMMENT}|@([0-9]+)",
            lambda match: f"@{numbers[int(match[1])]}" if match[1] else match[0],
            text,
        )
