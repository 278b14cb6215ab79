"""The grammar of metadata. Specialised nodes are read by their shape, so unknown kinds work."""

from __future__ import annotations

from typing import Any

from attributor.ir.model.metadata import MDKeyword, MDNode, MDString
from attributor.ir.model.names import unescape
from attributor.ir.model.values import Value
from attributor.ir.parse.constants import ConstantParser
from attributor.ir.parse.parser import is_digits, starts_type

_LITERALS = {"null": None, "true": True, "false": False}


def is_metadata_name(token: str) -> bool:
    return token[:1] == "!" and token[1:2] not in '"0123456789'


class MetadataParser(ConstantParser):
    def metadata_operand(self) -> Value:
        """A typed value in metadata. In a body it may be a local one."""
        return self.typed_constant()

    def metadata(self) -> MDNode | MDString | Value:
        token = self.tokens[self.at]
        node = self.reader.nodes.get(token)
        if node is not None:
            self.at += 1
            return node
        if token[:2] == '!"':
            self.at += 1
            return MDString(unescape(token[2:-1]))
        if token == "!" and self.tokens[self.at + 1][:1] == '"':
            self.at += 1
            return MDString(self.string())
        return self.node() if token[:1] == "!" else self.metadata_operand()

    def node(self) -> MDNode:
        """A reference to a node, or one that is written in place."""
        token = self.tokens[self.at]
        node = self.reader.nodes.get(token)
        if node is None:
            if token == "!" and is_digits(self.tokens[self.at + 1]):
                self.at += 1
                token += self.peek()
            if token[:1] != "!" or not is_digits(token[1:]):
                node = MDNode()
                node._module = self.module
                self.node_contents(node)
                return node
            node = self.reader.nodes.get(f"!{self.number_in(token[1:])}")
            if node is None:
                raise self.error(f"the metadata {token} is not defined")
        self.at += 1
        return node

    def attachment(self) -> tuple[str, MDNode]:
        token = self.tokens[self.at]
        kind = self.reader.attachment_kinds.get(token)
        if kind is None:
            if not is_metadata_name(token):
                raise self.expected("a metadata attachment such as '!dbg !0'")
            kind = self.reader.attachment_kinds[token] = unescape(token[1:])
        self.at += 1
        return kind, self.node()

    def node_contents(self, node: MDNode) -> None:
        self.descend()
        tokens, token = self.tokens, self.peek()
        if token == "!":
            self.at += 1
            node._operands = self._tuple()
        elif is_metadata_name(token) and tokens[self.at + 1] == "(":
            self.at += 2
            fields, operands = {}, []
            for _ in self.items(")"):
                label = tokens[self.at]
                if label[-1:] == ":":
                    self.at += 1
                    fields[label[:-1]] = self._field()
                elif token == "!DIArgList":
                    operands.append(self.metadata_operand())
                elif token == "!DIExpression":
                    operands.append(self._field())
                else:
                    raise self.expected("a field such as 'line:'")
            node._kind, node._fields, node._operands = token[1:], fields, tuple(operands)
        else:
            raise self.expected("a metadata node")
        self.depth -= 1

    def _tuple(self) -> tuple[Any, ...]:
        self.expect("{")
        operands: list[Any] = []
        for _ in self.items("}"):
            if self.accept("null"):
                operands.append(None)
            else:
                is_node = self.peek()[:1] == "!"
                operands.append(self.metadata() if is_node else self.typed_constant())
        return tuple(operands)

    def _field(self) -> Any:
        token = self.tokens[self.at]
        first = token[:1]
        if first == "!":
            return self.metadata()
        if first == '"':
            return self.string()
        if token in _LITERALS:
            self.at += 1
            return _LITERALS[token]
        if self.tokens[self.at + 1] != "|" and (number := self.integer_in(token)) is not None:
            self.at += 1
            return number
        if token == "{" and self.tokens[self.at - 1] == "operands:":
            return self._tuple()
        if not first.isalnum() or starts_type(token):
            return self.typed_constant()
        parts = [token]
        self.at += 1
        while self.accept("|"):
            if not self.peek()[:1].isalnum():
                raise self.expected("a flag")
            parts.append(self.peek())
            self.at += 1
        return MDKeyword(" | ".join(parts))
