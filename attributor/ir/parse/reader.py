"""Reads the top level of a module at once, and its bodies and metadata nodes when asked."""

from __future__ import annotations

import gc
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from attributor._arguments import expect
from attributor.ir.errors import IRError, error_at
from attributor.ir.limits import MAX_FILE_BYTES, TOO_LARGE
from attributor.ir.model.attributes import AttributeSet, union
from attributor.ir.model.constants import Constant
from attributor.ir.model.function import Block, Function
from attributor.ir.model.globals import Comdat, GlobalValue
from attributor.ir.model.metadata import MDNode
from attributor.ir.model.module import Module
from attributor.ir.model.names import canonical, decode, name_of, unescape
from attributor.ir.model.types import FunctionType, Type
from attributor.ir.model.values import Value
from attributor.ir.parse import index
from attributor.ir.parse.body import BodyParser, use_order_indexes
from attributor.ir.parse.globals import GlobalParser
from attributor.ir.parse.named_types import read_types
from attributor.ir.parse.parser import KEYWORD_TYPES, TypeParser, is_digits
from attributor.ir.parse.source import BLANK, NAME_CHARACTERS, STRING, BodyText, Entry
from attributor.ir.parse.twins import SHAPE, Model, can_have_twins
from attributor.ir.target.dialect import NEWEST_VERSION, OLDEST_VERSION, Dialect
from attributor.ir.target.layout import DataLayout

_SELECTIONS = ("any", "exactmatch", "largest", "nodeduplicate", "samesize")
_NODE_NUMBER = re.compile(rf"!{BLANK}*+0*([0-9]{{1,10}})(?![0-9])")
_MENTION = rf"@(?=([{NAME_CHARACTERS}]+|{STRING}))"


def parse_module(
    source: str | bytes, name: str = "<string>", *, llvm_version: int | None = None
) -> Module:
    """Read textual IR. Errors in bodies and metadata nodes come later, at the latest from `load`.

    `llvm_version` is the version that must be able to read what is written back.
    """
    expect(source, (str, bytes), "the source", "; read_module reads a file")
    expect(llvm_version or 0, int, "llvm_version")
    if llvm_version is not None and not OLDEST_VERSION <= llvm_version <= NEWEST_VERSION:
        supported = f"{OLDEST_VERSION} to {NEWEST_VERSION}"
        raise IRError(f"LLVM {llvm_version} is not supported, only {supported}", name)
    if len(source) > MAX_FILE_BYTES:
        raise IRError(TOO_LARGE, name)
    module = Module(name, source if isinstance(source, str) else _decoded(source, name))
    module._reader = Reader(module)
    with _collector_paused():
        try:
            module._reader.read_top_level(llvm_version)
        except RecursionError:
            raise _out_of_stack(module) from None
    return module


def _decoded(data: bytes, name: str) -> str:
    if b"\0" not in data[:4] and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return decode(data)
    from json import detect_encoding  # IR, like JSON, starts with an ASCII character

    encoding = detect_encoding(data)
    start = data[:8].decode(encoding, "replace")
    if encoding.startswith("utf-8") or not (start[:1].isprintable() or start[:1].isspace()):
        return decode(data)  # to be refused as binary
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, "ignore")
        cause = f"the file starts as {encoding[:6].upper()} but is damaged here: {error.reason}"
        raise error_at(cause, name, before, len(before)) from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsing makes many objects and no cyclic garbage, so collecting meanwhile is all waste."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _out_of_stack(module: Module) -> IRError:
    return module.error("the nesting is too deep for what is left of Python's stack")


class Reader:
    """Holds the names as the text defines them, so that it can still be parsed after edits."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.name, self.source = module.name, module._source
        self.new_body_of: Function | None = None
        self.after_body: Callable[[Function], None] | None = None
        self.types = dict(KEYWORD_TYPES)
        self.symbols: dict[str, GlobalValue] = {}
        self.next_number = 0
        self.nodes: dict[str, MDNode] = {}
        self.named_metadata: dict[str, tuple[MDNode, ...]] = {}
        self.promised_labels: dict[Block, tuple[TypeParser, int]] = {}
        self.has_block_addresses = "blockaddress" in self.source
        self._node_entries: dict[MDNode, Entry] = {}
        self._is_all_read = False
        self._definitions: list[Function] = []
        self._intrinsics: dict[tuple[str, FunctionType], Function] = {}
        self._mentions: dict[Value | None, list[Function]] | None = None
        # What tokens were found to mean before.
        self.constants: dict[tuple[Type, str], Constant] = {}
        self.phrases: dict[tuple[object, ...], Constant] = {}  # the type, then the tokens
        self.phrase_lengths: dict[tuple[Type, str], int] = {}  # of the last with this start
        self.alignments: dict[str, int] = {}
        self.attachment_kinds: dict[str, str] = {}
        self.attribute_sets: dict[tuple[str, ...], AttributeSet] = {}
        self.attribute_words: dict[str, bool] = {}
        self.flag_sets: dict[frozenset[str], frozenset[str]] = {}

    def for_new_body(self, function: Function, text: str) -> Reader:
        """A reader of other text, in which names mean what they do after the edits so far."""
        from copy import copy

        reader = copy(self)
        reader.name, reader.source = f"<body of {function.reference}>", text
        reader.symbols, reader.types = self.module._symbols, self.types | self.module._structs
        reader.new_body_of, reader.promised_labels = function, {}
        reader.constants, reader.phrases = {}, {}
        return reader

    def _parser(self, entry: Entry, skip: int = 0) -> GlobalParser:
        parser = GlobalParser(self, entry.start, entry.end)
        parser.at = skip
        return parser

    def _error(self, cause: str, offset: int) -> IRError:
        return error_at(cause, self.module.name, self.source, offset)

    def text_after_body(self, opening: int) -> IRError:
        end = index.skip_braces(self.module.name, self.source, opening)
        return self._error("expected a top-level definition", index.skip_trivia(self.source, end))

    def read_top_level(self, llvm_version: int | None) -> None:
        module = self.module
        bodies, by_kind = {}, defaultdict[str, list[Entry]](list)
        for entry, opening in index.entries(module.name, self.source):
            module._entries.append(entry)
            by_kind[entry.kind].append(entry)
            if entry.kind == "define" and opening >= 0:
                bodies[entry] = opening

        for kind in ("source_filename", "target", "module"):
            for entry in by_kind.get(kind, ()):
                self._read_setting(entry)
        lines = (entry.subject.removesuffix("\n") + "\n" for entry in by_kind.get("module", ()))
        module.inline_asm = "".join(lines)
        for entry in by_kind.get("node", ()):
            self._declare_node(entry)
        version = llvm_version or self._compiler_version(by_kind.get("named", ()))
        module.dialect = Dialect(version, self.source)
        read_types(self, by_kind.get("type", ()))
        for entry in by_kind.get("comdat", ()):
            self._read_comdat(entry)
        groups = defaultdict[int, list[AttributeSet]](list)  # a number may be defined again
        for entry in by_kind.get("attributes", ()):
            self._read_group(entry)
            groups[entry.subject[0]].append(entry.subject[1])
        module._groups.update({number: union(sets) for number, sets in groups.items()})
        self._read_symbols(bodies)
        named = defaultdict[str, list[MDNode]](list)
        for entry in by_kind.get("named", ()):
            nodes = self._read_named_metadata(entry)
            named[entry.subject] += nodes
        self.named_metadata = {name: tuple(nodes) for name, nodes in named.items()}
        module._named_metadata.update(self.named_metadata)
        for entry in (*by_kind.get("uselistorder", ()), *by_kind.get("uselistorder_bb", ())):
            parser = self._parser(entry, 1)
            is_block = entry.kind == "uselistorder_bb"
            value = parser.block_reference()[1] if is_block else parser.typed_constant()
            entry.subject = value, use_order_indexes(parser)
            parser.expect_end()

    def _read_setting(self, entry: Entry) -> None:
        module, parser = self.module, self._parser(entry, 1)
        if entry.kind == "target":
            entry.kind = parser.one_of(("triple", "datalayout"), "'triple' or 'datalayout'")
        parser.expect("asm" if entry.kind == "module" else "=")
        text = entry.subject = parser.string()
        parser.expect_end()
        if entry.kind == "source_filename":
            module.source_filename = text
        elif entry.kind == "triple":
            module._triple = text
        elif entry.kind == "datalayout":
            try:
                module._data_layout = DataLayout(text)
            except IRError as error:
                raise parser.error(error.cause, parser.at - 1) from None

    def _declare_node(self, entry: Entry) -> None:
        written = _NODE_NUMBER.match(self.source, entry.start)
        if written is None:
            raise self._error("this number is too large", entry.start)
        digits = written[1]
        key = "!" + digits
        if key in self.nodes:
            raise self._error(f"the metadata {key} is already defined", entry.start)
        node = entry.subject = self.nodes[key] = MDNode()
        node._module, node._number, node._unread = self.module, int(digits), True
        self._node_entries[node] = entry

    def _compiler_version(self, named: Sequence[Entry]) -> int | None:
        """From the text of `!llvm.ident`, since parsing already depends on the answer."""
        versions = []
        for entry in named:
            if self.source.startswith("!llvm.ident", entry.start):
                for node in filter(None, map(self.nodes.get, set(self._parser(entry).tokens))):
                    where = self._node_entries[node]
                    text = self.source[where.start : where.end]
                    versions += re.findall(r"[cf]lang(?:-new)? version ([0-9]{2})\b", text)
        known = [v for v in map(int, versions) if OLDEST_VERSION <= v <= NEWEST_VERSION]
        return max(known, default=None)

    def _read_comdat(self, entry: Entry) -> None:
        parser = self._parser(entry, 2)
        parser.expect("comdat")
        name = name_of(parser.tokens[0])
        if name in self.module._comdats:
            raise parser.error(f"the comdat {parser.tokens[0]} is already defined", 0)
        selection = parser.one_of(_SELECTIONS, "a selection kind such as 'any'")
        entry.subject = self.module._comdats[name] = Comdat(name, selection)
        parser.expect_end()

    def _read_group(self, entry: Entry) -> None:
        parser = self._parser(entry, 1)
        if parser.peek()[:1] != "#" or not is_digits(parser.peek()[1:]):
            raise parser.expected("a group number such as '#0'")
        number = parser.number_in(parser.peek()[1:])
        parser.at += 1
        parser.expect("=")
        parser.expect("{")
        attributes = parser.function_attributes()
        parser.expect("}")
        parser.expect_end()
        entry.subject = number, attributes

    def _read_symbols(self, bodies: dict[Entry, int]) -> None:
        source, unfinished = self.source, []
        models: dict[tuple[object, bool], Model] = {}
        for entry in self.module._entries:
            if entry.kind not in ("global", "define", "declare"):
                continue
            end = bodies.get(entry, entry.end)
            shape = SHAPE.fullmatch(source, entry.start, end)
            key = shape and shape.group(1, 3), end == entry.end
            parser = None
            if shape and (model := models.get(key)) and shape[2] not in self.symbols:
                symbol = model.twin(shape[2][1:])
                self.define(shape[2], symbol, entry.start)
            else:
                parser = GlobalParser(self, entry.start, end)
                is_function = entry.kind != "global"
                symbol = parser.declare_function() if is_function else parser.declare_global()
            if end != entry.end and isinstance(symbol, Function):
                symbol._text = BodyText(source, end, entry.end)
                symbol._unread = True
                self._definitions.append(symbol)
            entry.subject = symbol
            if parser and shape:  # it waits for no other symbol
                parser.finish(symbol)
                if can_have_twins(symbol):
                    models[key] = Model(symbol)
            elif parser:
                unfinished.append((parser, symbol))
        unfinished.reverse()
        while unfinished:
            parser, symbol = unfinished.pop()
            parser.finish(symbol)
        self.module._symbols.update(self.symbols)
        self.module._next_rank = len(self.symbols)

    def define(self, key: str, symbol: GlobalValue, offset: int) -> None:
        symbol._offset, symbol._rank = offset, len(self.symbols)
        self.symbols[key] = symbol

    def _read_named_metadata(self, entry: Entry) -> list[MDNode]:
        parser = self._parser(entry, 2)
        entry.subject = unescape(parser.tokens[0][1:])
        parser.expect("!")
        parser.expect("{")
        nodes = [parser.node() for _ in parser.items("}")]
        parser.expect_end()
        return nodes

    def read_body(self, function: Function) -> None:
        with self.module._lock:
            if function._unread and function._text is not None:
                try:
                    BodyParser(self, function, function._text).parse()
                except RecursionError:
                    raise _out_of_stack(self.module) from None
                function._unread = False
                if self.after_body:
                    self.after_body(function)

    def read_node(self, node: MDNode) -> None:
        with self.module._lock:
            if node._unread:
                parser = self._parser(self._node_entries[node], 1)
                parser.at += parser.tokens[0] == "!"  # `! 0`
                parser.expect("=")
                node._distinct = parser.accept("distinct")
                try:
                    parser.node_contents(node)
                except RecursionError:
                    raise _out_of_stack(self.module) from None
                parser.expect_end()
                node._unread = False

    def read_all(self) -> None:
        if self._is_all_read:
            return
        with _collector_paused():
            for function in self._definitions:
                self.read_body(function)
            for node in self._node_entries:
                self.read_node(node)
        self._is_all_read = True

    def read_users(self, symbol: Value) -> None:
        if not self._is_all_read:
            for function in self.mentioning(symbol):
                self.read_body(function)

    def implicit_intrinsic(self, name: str, type: FunctionType, address_space: int) -> Function:
        found = self._intrinsics.get((name, type))
        if found is None:
            found = self._intrinsics[name, type] = Function(self.module, name, type, address_space)
        return found

    @cached_property
    def has_symbols_in_tuples(self) -> bool:
        entries = self._node_entries.items()
        with_symbols = (node for node, at in entries if self.source.find("@", at.start, at.end) > 0)
        return any(node.kind is None for node in with_symbols)

    def mentioning(self, symbol: Value) -> Sequence[Function]:
        """The functions in whose text the symbol's name occurs."""
        if not isinstance(symbol, GlobalValue):
            return ()
        if self._mentions is None:
            mentions: dict[Value | None, list[Function]] = {}
            symbols = self.symbols
            find_all = re.compile(_MENTION).findall
            for function in self._definitions:
                if (text := function._text) is not None:
                    for name in set(find_all(self.source, text.start, text.end)):
                        named = symbols.get("@" + name) or symbols.get(canonical("@" + name))
                        mentions.setdefault(named, []).append(function)
            self._mentions = mentions
        return self._mentions.get(symbol, ())
