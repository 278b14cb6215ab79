"""Declared functions by the names that a C programmer knows."""

from __future__ import annotations

import re
from functools import lru_cache

from attributor import ir

_SPELLINGS = re.compile(
    r"llvm\.(mem(?:cpy|move|set))\..*"
    r"|__isoc\d\d_(\w+)"
    r"|__((?:mem|st[rp])\w+|read|recv)_chk"  # those that only add an operand at the end
    r"|(f?(?:re)?open|creat|tmpfile|mkstemp|pread|pwrite|lseek|fstat)64"
    r"|(\w+)_unlocked"
)


_READERS = re.compile(
    r"llvm\..*|(pthread_(mutex|cond|spin)|mtx)_\w+|v?[fd]?printf|f?put[sc]|f?write|send|perror|system"
    r"|str(n?len|n?(case)?cmp|r?chr|str|c?spn|n?dup)|mem(cmp|chr)|ato[ilf]+|getenv|f?open"
)


def library_name(function: ir.Value | None) -> str:
    """The name in the source: `memcpy` for the intrinsic, `scanf` for `__isoc99_scanf`."""
    return _plain(function.name) if isinstance(function, ir.Function) else ""


@lru_cache(4096)
def _plain(name: str) -> str:
    found = _SPELLINGS.fullmatch(name)
    return found[found.lastindex or 0] if found else name


def leaves_data_alone(function: ir.Value) -> bool:
    """Whether a declared function writes nothing that the program itself would load."""
    return bool(_READERS.fullmatch(library_name(function)))
