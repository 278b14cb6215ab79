"""Modules from files and to files, as text or as bitcode."""

from __future__ import annotations

import os
from contextlib import suppress
from io import TextIOBase
from typing import BinaryIO

from attributor._arguments import expect
from attributor._output import failing_to, write_atomically
from attributor.errors import AttributorError
from attributor.ir.bitcode import assemble, disassemble, is_bitcode
from attributor.ir.errors import IRError
from attributor.ir.limits import MAX_FILE_BYTES, TOO_LARGE
from attributor.ir.model.module import Module
from attributor.ir.parse.reader import parse_module
from attributor.ir.target.dialect import NEWEST_VERSION

_CHUNK_BYTES = 1 << 20


def read_module(
    source: str | os.PathLike[str] | BinaryIO, *, llvm_version: int | None = None
) -> Module:
    """Read text or bitcode from a path or a binary stream. The contents decide, not the name.

    The dialect of bitcode is that of the `llvm-dis` that printed it, unless `llvm_version` is set.
    """
    if isinstance(source, TextIOBase) or not hasattr(source, "read"):
        expect(source, (str, os.PathLike), "the source", "; a binary stream will do too")
    name = _name_of(source)
    if "\0" in name:
        raise IRError("cannot read: a path cannot contain a NUL character", name)
    try:
        with failing_to("read", name):
            data = _read(source, name)
    except MemoryError:
        raise AttributorError(f"{name}: error: cannot read: it does not fit in memory") from None
    if is_bitcode(data):
        data, printed_by = disassemble(data, name)
        if llvm_version is None:
            llvm_version = min(printed_by, NEWEST_VERSION)
    return parse_module(data, name, llvm_version=llvm_version)


def write_module(module: Module, path: str | os.PathLike[str], *, reprint: bool = False) -> None:
    """Write text, or bitcode if `path` ends in `.bc`. A failure leaves the old file as it was."""
    expect(module, Module, "the module", "; parse_module and read_module make one")
    expect(path, (str, os.PathLike), "the path")
    name = os.fspath(path)
    data = module.to_bytes(reprint=reprint)
    if name.endswith(".bc"):
        data = assemble(data, module.dialect.version, name)
    write_atomically(name, data)


def _read(stream: str | os.PathLike[str] | BinaryIO, name: str) -> bytes:
    if isinstance(stream, str | os.PathLike):
        with open(stream, "rb") as opened:
            return _read(opened, name)
    size = 0
    with suppress(OSError, AttributeError):  # not every stream is a file
        size = os.fstat(stream.fileno()).st_size
    chunks: list[bytes] = []
    total = 0
    while max(size, total) <= MAX_FILE_BYTES:
        if not (chunk := stream.read(_CHUNK_BYTES)):
            return b"".join(chunks)
        chunks.append(chunk)
        total += len(chunk)
    raise IRError(TOO_LARGE, name)


def _name_of(source: str | os.PathLike[str] | BinaryIO) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<stream>"
