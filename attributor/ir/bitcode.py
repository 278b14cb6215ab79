"""Bitcode to text and back, through the user's `llvm-dis` and `llvm-as`.

The tool's version matters: an older one cannot read the file, and a newer one upgrades it into IR
that the compiler which wrote it rejects.
"""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF8
from contextlib import suppress

from attributor._output import failing_to
from attributor.errors import AttributorError

_MAGIC = b"BC\xc0\xde"
_WRAPPER_MAGIC = b"\xde\xc0\x17\x0b"
_OLDEST_TOOL = 16  # older ones print typed pointers
# A tool gets this long, and more for a large input: both far beyond what it needs.
_PATIENCE_SECONDS = 30
_BYTES_PER_SECOND = 50_000

_ENTER_BLOCK, _DEFINE_ABBREVIATION, _PLAIN_RECORD, _FIRST_ABBREVIATION = 1, 2, 3, 4
_LITERAL, _FIXED, _VARIABLE, _ARRAY, _CHAR6 = range(5)
_CHAR6_ALPHABET = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_MODULE_BLOCK, _IDENTIFICATION_BLOCK = 8, 13
_BLOCK_HEADER_BYTES = 8
_PRODUCER_RECORD = 1
_HEADER_BYTES = 1024


def is_bitcode(data: bytes) -> bool:
    return data.startswith((_MAGIC, _WRAPPER_MAGIC))


def disassemble(bitcode: bytes, name: str) -> tuple[bytes, int]:
    """The text of the module, and the version of the LLVM that printed it."""
    if (count := _count_modules(bitcode)) > 1:  # llvm-dis would write each to a file of its own
        raise AttributorError(
            f"{name}: error: the bitcode holds {count} modules, and only a single one can be read; "
            "take each out with `llvm-modextract -n INDEX`, or compile with -fno-split-lto-unit"
        )
    written_by = producer(bitcode)
    numbered = re.match(r"LLVM ?(\d+)", written_by)
    if written_by and not numbered:
        # A vendor's own numbering, such as Apple's: the newest tool has the best chance.
        wanted, tools = _OLDEST_TOOL, _installed("llvm-dis")
        version = max(tools, default=0)
        found = (tools[version], version) if version >= wanted else None
    else:
        wanted = max(int(numbered[1]) if numbered else 0, _OLDEST_TOOL)
        found = nearest_tool("llvm-dis", wanted)
    if found is None:
        task = f"reading bitcode from {written_by}" if written_by else "reading bitcode"
        raise _missing("llvm-dis", wanted, name, task)
    return _run(found[0], bitcode, name), found[1]


def assemble(text: bytes, version: int, name: str) -> bytes:
    found = nearest_tool("llvm-as", version)
    if found is None:
        raise _missing("llvm-as", version, name, "writing bitcode")
    return _run(found[0], text.removeprefix(BOM_UTF8), name)


def producer(bitcode: bytes) -> str:
    """Who wrote the file, as in "LLVM19.1.7". Empty if it is damaged or too old to say."""
    try:
        record = _first_record(_Bits(_blocks(bitcode)[:_HEADER_BYTES]))
    except (EOFError, IndexError):
        return ""
    if record[:1] != [_PRODUCER_RECORD] or not all(32 <= code < 127 for code in record[1:]):
        return ""
    return bytes(record[1:]).decode()


def _blocks(bitcode: bytes) -> memoryview:
    """The outermost blocks, without the wrapper and the magic number."""
    start, size = 0, len(bitcode)
    if bitcode.startswith(_WRAPPER_MAGIC):
        start, size = (int.from_bytes(bitcode[at : at + 4], "little") for at in (8, 12))
    return memoryview(bitcode)[start + len(_MAGIC) : start + size]


def _count_modules(bitcode: bytes) -> int:
    """Those that come before any damage, which is for `llvm-dis` to report."""
    rest, count = _blocks(bitcode), 0
    with suppress(EOFError):
        while True:
            block, _, length = _Bits(rest[:_BLOCK_HEADER_BYTES]).outermost_block()
            count += block == _MODULE_BLOCK
            rest = rest[_BLOCK_HEADER_BYTES + length :]
    return count


class _Bits:
    """A bit stream, least significant bit first. Every read advances, so every loop ends."""

    def __init__(self, data: memoryview) -> None:
        self._bits = int.from_bytes(data, "little")
        self._size = 8 * len(data)
        self._position = 0

    def fixed(self, width: int) -> int:
        start = self._position
        self._position += width
        if width == 0 or self._position > self._size:
            raise EOFError
        return self._bits >> start & (1 << width) - 1

    def variable(self, width: int) -> int:
        value = shift = 0
        while True:
            chunk = self.fixed(width)
            more = 1 << width - 1
            value |= (chunk & more - 1) << shift
            shift += width - 1
            if not chunk & more:
                return value

    def outermost_block(self) -> tuple[int, int, int]:
        """Enter one: its kind, the width of its entries' ids, and its length in bytes."""
        if self.fixed(2) != _ENTER_BLOCK:
            raise EOFError
        block, id_width = self.variable(8), self.variable(4)
        self._position += -self._position % 32
        return block, id_width, 4 * self.fixed(32)

    def encoding(self) -> tuple[int, int]:
        """One field of an abbreviation: its kind, and its width or literal value."""
        if self.fixed(1):
            return _LITERAL, self.variable(8)
        kind = self.fixed(3)
        return kind, self.variable(5) if kind in (_FIXED, _VARIABLE) else 0

    def scalar(self, kind: int, width: int) -> int:
        if kind == _CHAR6:
            return _CHAR6_ALPHABET[self.fixed(6)]
        return self.fixed(width) if kind == _FIXED else self.variable(width)


def _first_record(bits: _Bits) -> list[int]:
    """The code and operands of the first record of the identification block, if there is one."""
    block, id_width, _ = bits.outermost_block()
    if block != _IDENTIFICATION_BLOCK:
        return []
    abbreviations = []
    while (entry := bits.fixed(id_width)) == _DEFINE_ABBREVIATION:
        abbreviations.append([bits.encoding() for _ in range(bits.variable(5))])
    if entry == _PLAIN_RECORD:
        code = bits.variable(6)
        return [code, *(bits.variable(6) for _ in range(bits.variable(6)))]
    if entry < _FIRST_ABBREVIATION:
        return []
    record = []
    fields = abbreviations[entry - _FIRST_ABBREVIATION]
    for index, (kind, value) in enumerate(fields):
        if kind == _ARRAY:
            record += [bits.scalar(*fields[index + 1]) for _ in range(bits.variable(6))]
            break
        record.append(value if kind == _LITERAL else bits.scalar(kind, value))
    return record


def nearest_tool(tool: str, wanted: int) -> tuple[str, int] | None:
    """The path and version of `tool` at version `wanted`, or else the nearest newer one."""
    import shutil

    if path := shutil.which(f"{tool}-{wanted}"):
        return path, wanted
    tools = _installed(tool)
    version = min((version for version in tools if version >= wanted), default=None)
    return None if version is None else (tools[version], version)


def _installed(tool: str) -> dict[int, str]:
    """Each version of `tool` on PATH, under any of the names that distributions give it."""
    spelling = re.compile(rf"{tool}(?:(?:-mp-|-)?(\d+)(?:\.\d+)?)?(?:\.exe)?")
    tools: dict[int, str] = {}
    for directory in os.get_exec_path():
        try:
            names = os.listdir(directory or os.curdir)
        except OSError:
            continue
        for named in filter(None, map(spelling.fullmatch, sorted(names))):
            path = os.path.join(directory or os.curdir, named[0])
            if os.path.isfile(path) and os.access(path, os.X_OK):
                version = int(named[1]) if named[1] else _ask_version(path)
                if version is not None:
                    tools.setdefault(version, path)
    return tools


def _ask_version(path: str) -> int | None:
    import subprocess

    try:
        done = subprocess.run(
            [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    stated = re.search(rb"LLVM version (\d+)", done.stdout)
    return int(stated[1]) if stated else None


def _missing(tool: str, wanted: int, name: str, task: str) -> AttributorError:
    versions = ", ".join(map(str, sorted(_installed(tool))))
    present = f"only version {versions}" if versions else "none"
    return AttributorError(
        f"{name}: error: {task} needs {tool} {wanted} or newer, and PATH has {present}; "
        f"install LLVM {wanted} (on Debian or Ubuntu, the package llvm-{wanted}) or use textual IR"
    )


def _run(path: str, data: bytes, name: str) -> bytes:
    import subprocess

    tool = os.path.basename(path)
    limit = _PATIENCE_SECONDS + len(data) // _BYTES_PER_SECOND
    try:
        with failing_to(f"run {path}", name):
            done = subprocess.run([path, "-o", "-"], input=data, capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        raise AttributorError(
            f"{name}: error: {tool} did not finish within {limit} seconds, and was stopped"
        ) from None
    status = done.returncode
    if status == 0 and done.stdout:
        return done.stdout
    if status < 0:
        outcome = f"was killed by signal {-status}"
    else:
        outcome = f"failed with status {status}" if status else "wrote nothing"
    # A crash goes on with pages of stack dump.
    said = "\n".join(done.stderr.decode(errors="replace").strip().splitlines()[:4])
    said = said.removeprefix(f"{path}: ").removeprefix(f"{tool}: ").removeprefix("error: ")
    raise AttributorError(f"{name}: error: {tool} {outcome}" + (f": {said}" if said else ""))
