"""Modules from files and to files, as text or as bitcode."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, BinaryIO

from attributor._output import describe, write_atomically
from attributor.errors import AttributorError

from ._bitcode import assemble, disassemble, is_bitcode
from ._reader import parse_module

if TYPE_CHECKING:
    from ._module import Module

_NEWEST_DIALECT = 22


def read_module(
    source: str | os.PathLike[str] | BinaryIO, *, llvm_version: int | None = None
) -> Module:
    """Read text or bitcode from a path or a binary stream. The contents decide, not the name.

    The dialect of bitcode is that of the `llvm-dis` that printed it, unless `llvm_version` is set.
    """
    name = _name_of(source)
    try:
        if isinstance(source, str | os.PathLike):
            with open(source, "rb") as stream:
                data = stream.read()
        else:
            data = source.read()
    except OSError as error:
        raise AttributorError(f"{name}: error: cannot read: {describe(error)}") from error
    if is_bitcode(data):
        data, printed_by = disassemble(data, name)
        if llvm_version is None:
            llvm_version = min(printed_by, _NEWEST_DIALECT)
    return parse_module(data, name, llvm_version=llvm_version)


def write_module(module: Module, path: str | os.PathLike[str], *, reprint: bool = False) -> None:
    """Write text, or bitcode if `path` ends in `.bc`. A failure leaves the old file as it was."""
    name = os.fspath(path)
    data = module.to_bytes(reprint=reprint)
    if name.endswith(".bc"):
        data = assemble(data, module.dialect.version, name)
    write_atomically(name, data)


def _name_of(source: str | os.PathLike[str] | BinaryIO) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<stream>"
