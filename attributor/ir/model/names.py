"""Quoting of names and strings. Bytes that are not UTF-8 are held as lone surrogates."""

from __future__ import annotations

import re

_BARE = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_SPELLINGS = {b: f"\\{b:02X}" for b in range(256) if not 32 <= b < 127 or b in b'"\\'}


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def unescape_bytes(text: str) -> bytes:
    return _ESCAPE.sub(lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), encode(text))


def unescape(text: str) -> str:
    return decode(unescape_bytes(text)) if "\\" in text else text


def quote_bytes(data: bytes) -> str:
    return '"' + data.decode("latin-1").translate(_SPELLINGS) + '"'


def quote(text: str) -> str:
    return quote_bytes(encode(text))


def spell(name: str) -> str:
    """A name as it is written after its sigil."""
    if name.isascii() and name.replace(".", "_").isidentifier():
        return name
    # LLVM reads a bare `$` but quotes it, so an edited line keeps the spelling that it had.
    return name if _BARE.fullmatch(name) and "$" not in name else quote(name)


def spell_metadata_name(name: str) -> str:
    if _BARE.fullmatch(name):
        return name
    return "".join(
        c if _BARE.fullmatch(c if index == 0 else "_" + c) else f"\\{ord(c):02X}"
        for index, c in enumerate(encode(name).decode("latin-1"))
    )


def canonical(token: str) -> str:
    """The one spelling of a token such as `%"x"`, `%x` or `%07`, to look it up by."""
    body = token[1:]
    if body.isidentifier():
        return token
    if body[:1] == '"':
        return token[0] + spell(unescape(body[1:-1]))
    if not body[:1].isdigit():
        return token[0] + quote(body) if "$" in body else token
    return token[0] + ((body.lstrip("0") or "0") if body.isdigit() else quote(body))


def name_of(token: str) -> str:
    """The name in a token with a sigil."""
    return unescape(token[2:-1]) if token[1:2] == '"' else token[1:]
