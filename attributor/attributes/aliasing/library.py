"""How pointers flow through intrinsics, the C library and the C++ runtime.

A function that is not listed is unknown code, which is right for one that takes only the library's
own pointers, such as `fclose`. Strings are text: no pointer is moved by `strcpy` or read by `puts`.
"""

from __future__ import annotations

from collections.abc import Sequence

from attributor.attributes.aliasing.targets import UNKNOWN
from attributor.attributes.framework.flows import (
    NEW,
    Calls,
    Copies,
    Escapes,
    Flow,
    Formats,
    Inputs,
    Outputs,
    Returns,
    Stores,
    Within,
)

_GROUPS: list[tuple[str, Sequence[Flow]]] = [
    (
        """llvm.lifetime llvm.dbg llvm.assume llvm.objectsize llvm.is.constant llvm.prefetch
        llvm.invariant.end llvm.va_end llvm.stackrestore llvm.eh.typeid.for
        free strlen strnlen strcmp strncmp strcoll strspn strcspn memcmp bcmp puts atoi
        _ZdlPv _ZdlPvm _ZdaPv _ZdaPvm __cxa_free_exception""",
        [],
    ),
    ("llvm.memcpy llvm.memmove", [Copies(0, 1, 2)]),
    ("memcpy memmove", [Copies(0, 1, 2), Returns(0)]),
    ("malloc calloc aligned_alloc strdup _Znwm _Znam __cxa_allocate_exception", [Returns(NEW)]),
    ("realloc", [Copies(NEW, 0), Returns(NEW)]),
    ("strcpy strncpy strcat strncat", [Returns(0)]),
    ("strchr strrchr strstr strpbrk memchr", [Returns(Within(0))]),
    ("strtod strtol strtoll strtoul strtoull", [Stores(Within(0), 1)]),
    ("printf", [Formats(0)]),
    ("sprintf", [Formats(1)]),
    ("fprintf", [Escapes(0), Formats(1)]),
    ("snprintf", [Formats(2)]),
    ("fwrite", [Outputs(0), Escapes(3)]),
    ("fread", [Inputs(0), Escapes(3)]),
    ("qsort", [Copies(Within(0), Within(0)), Calls(3, (Within(0), Within(0)))]),
    ("pthread_create", [Calls(2, (3,)), Stores(UNKNOWN, 0)]),
]
FLOWS = {name: flows for names, flows in _GROUPS for name in names.split()}


def library_flows(name: str) -> Sequence[Flow] | None:
    """The entry for a function. An intrinsic's name may go on with suffixes."""
    while name not in FLOWS and name.startswith("llvm."):
        name = name.rpartition(".")[0]
    return FLOWS.get(name)
