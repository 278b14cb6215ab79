"""Cuts a file into its top-level definitions without tokenising what is inside brackets."""

from __future__ import annotations

import re
from collections.abc import Iterator

from attributor.ir.errors import IRError, error_at
from attributor.ir.parse.source import BLANK, COMMENT, NAME_CHARACTERS, STRING, TRIVIA, Entry, hint

_NAME = rf"[{NAME_CHARACTERS}\\]"
_START = (
    rf"(?:[@%!$^](?:{STRING}|{_NAME}++)|!{BLANK}++[0-9]++){TRIVIA}="
    r"|(?:define|declare|attributes|source_filename|module|uselistorder(?:_bb)?"
    rf"|target(?!\s*\())(?!{_NAME}|:)"
)
_FIRST = re.compile(_START, re.ASCII)
# Up to the next definition or opening brace; group 1 leaves out the comments before that.
_RUN = re.compile(
    rf"((?>(?:{TRIVIA}(?!{_START})(?:[!#i]?[0-9]++|[@%!^#]?{_NAME}++|"
    rf"[(\[](?>(?:[^][()\";/{{]++|{STRING})*)[])]"
    rf"|{STRING}|[^{{\s\0]))*)){TRIVIA}",
    re.ASCII,
)
_NO_BRACE = rf'(?>(?:[^{{}}";/]++|{STRING}|{COMMENT}|/)*)'
_TO_BRACE = re.compile(_NO_BRACE)
# A whole function with no braces but those of its body, and a lone metadata node, in one step.
_PLAIN_FUNCTION = re.compile(
    rf'define [^{{}}";/=\n]*+(\{{{_NO_BRACE}\}}){TRIVIA}(?=define |\Z|@[\w.]++ =)', re.ASCII
)
_PLAIN_NODE = re.compile(
    rf'(![0-9]++ = (?:distinct )?!\w*+(?:\((?:[^()"{{}};/=]++|{STRING})*+\)'
    rf'|\{{(?:[^"{{}};/=]++|{STRING})*+\}}))\s++(?=![0-9]++ =)',
    re.ASCII,
)
_TRIVIA = re.compile(TRIVIA, re.ASCII)
_KINDS = {"@": "global", "%": "type", "$": "comdat", "^": "summary"}
_C_SOURCE = (
    r"(?m)^\s*(?:#\s*(?:include|define|pragma|if|ifdef|ifndef|import)\b|using namespace\b"
    r"|(?:int|void|char|long|float|double|unsigned|static|extern|struct|typedef|class|template"
    r"|namespace|const|__global__)\b[^\n%@]*[;{(<])"
)


def _end_of(pattern: re.Pattern[str], source: str, position: int) -> int:
    match = pattern.match(source, position)
    return position if match is None else match.end()


def skip_trivia(source: str, position: int) -> int:
    return _end_of(_TRIVIA, source, position)


def skip_braces(name: str, source: str, opening: int) -> int:
    depth, position = 1, opening + 1
    while depth:
        position = _end_of(_TO_BRACE, source, position)
        found = source[position : position + 1]
        if found == '"':
            raise error_at("this string is never closed", name, source, position)
        if not found:
            cause = "this '{' is never closed; is the file truncated?"
            raise error_at(cause, name, source, opening)
        depth += 1 if found == "{" else -1
        position += 1
    return position


def _skip_summary(name: str, source: str, position: int) -> int:
    """LLVM only matches its parentheses, unless it is asked for the summary."""
    head = re.compile(rf"{TRIVIA}\w++{TRIVIA}:{TRIVIA}(?=\()").match(source, position)
    if head is None:
        return position
    depth = 0
    for token in re.compile(rf"[()]|{STRING}|{COMMENT}").finditer(source, head.end()):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token.end()
    raise error_at("this '(' is never closed; is the file truncated?", name, source, head.end())


def entries(name: str, source: str) -> Iterator[tuple[Entry, int]]:
    """Each definition, and where the braces that it ends with open, or -1."""
    start = skip_trivia(source, int(source.startswith("\ufeff")))
    if start == len(source) and not source.lstrip("\ufeff").strip():
        raise IRError("the file is empty", name, 1, 1)
    if start == len(source) and "\0" in source and not source.replace("\0", "").strip():
        raise IRError("the file holds nothing but NUL bytes", name, 1, 1)
    while start < len(source):
        if plain := _PLAIN_FUNCTION.match(source, start):
            opening, end = plain.span(1)
            yield Entry("define", start, end), opening
            start = plain.end()
            continue
        if plain := _PLAIN_NODE.match(source, start):
            yield Entry("node", start, plain.end(1)), -1
            start = plain.end()
            continue
        first = _FIRST.match(source, start)
        if first is None:
            raise _not_ir(name, source, start)
        sigil = source[start]
        if sigil == "!":
            kind = "node" if source[skip_trivia(source, start + 1)] in "0123456789" else "named"
        else:
            kind = _KINDS.get(sigil) or first[0]
        position, opening = first.end(), -1
        if kind == "summary":
            position = _skip_summary(name, source, position)
        while run := _RUN.match(source, position):
            following = run.end()
            if not source.startswith("{", following):
                yield Entry(kind, start, run.end(1)), opening if run.end(1) == position else -1
                start = following
                break
            opening, position = following, skip_braces(name, source, following)


def _not_ir(name: str, source: str, position: int) -> IRError:
    """Say what the file is instead."""
    head = source[:4096]
    if head.startswith(("BC\udcc0", "\udcde\udcc0\x17\x0b")):
        return IRError("this is LLVM bitcode, not text; convert it with llvm-dis", name, 1, 1)
    if head.startswith("BC") and "\0" in head:
        cause = "this is bitcode that was saved as text, as by '>' in PowerShell; use -o instead"
        return IRError(cause, name, 1, 1)
    is_text = source[position].isprintable() or source[position] in "\xa0\ufeff\u200b"
    if "\0" in head or not (is_text or source[position].isspace()):
        return IRError("this is a binary file, not LLVM IR", name, 1, 1)
    if re.search(_C_SOURCE, head) and not re.search(r"(?m)(?:^|\r)(?:define|declare) ", source):
        cause = "this looks like C or C++, not LLVM IR; compile it with 'clang -S -emit-llvm'"
    else:
        word = source[position : position + 40].splitlines()[0].split(" ")[0]
        cause = f"expected a top-level definition, found '{word}'{hint(source, position)}"
    return error_at(cause, name, source, position)
