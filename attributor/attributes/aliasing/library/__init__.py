"""How pointers flow through intrinsics, the C library, POSIX and the C++ runtime.

An entry lists all that a function does with the program's pointers. These need no flow:

- Text. Bytes that end at the first zero hold no pointer, so `strcpy` moves none.
- Comparing or hashing bytes, which gives no pointer away.
- The library's own objects, such as a `FILE`, and the bytes of an opaque type, such as a mutex or a
  `jmp_buf`.

A function that is not listed is unknown code. That is right for one that keeps its operands, such
as `setvbuf`, and costs nothing for one that takes none of the program's, such as `fclose`.
"""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.attributes.aliasing.library import c, cxx, intrinsics, posix, strings
from attributor.attributes.aliasing.library.table import Table
from attributor.attributes.framework.flows import Flow
from attributor.engine import Input, Query

TABLES = (*intrinsics.TABLES, *c.TABLES, *posix.TABLES, *cxx.TABLES, *strings.TABLES)


def library_flows(q: Query, function: ir.Function) -> Sequence[Flow] | None:
    """The entry for a function. An intrinsic's name may go on with suffixes."""
    tables, name = _tables_for(q, function.module), function.name
    while True:
        for table in tables:
            if name in table.flows:
                return table.flows[name]
        if not name.startswith("llvm."):
            return None
        name = name.rpartition(".")[0]


@Input
def _tables_for(q: Query, module: ir.Module) -> Sequence[Table]:
    return [table for table in TABLES if all(holds(module) for holds in table.conditions)]
