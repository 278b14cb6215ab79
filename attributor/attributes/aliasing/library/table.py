"""The form of a table of flows, and the conditions under which its entries are true."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from attributor import ir
from attributor.attributes.framework.flows import Flow

Entries = dict[str, Sequence[Flow]]

_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")
_ALLOCATORS = re.compile(
    r"(m|c|re|v|aligned_)alloc$|free$|(posix_)?memalign$"
    r"|_Z(n[wa]|d[la]Pv)[mjy]?(St11align_val_t)?(RKSt9nothrow_t)?$"
)
# A class that is derived from a stream buffer names its base's type, or inherits one of these.
_STREAM_HOOKS = re.compile(
    r"fopencookie$|funopen$|_ZTI.*basic_(stream|string|file)buf"
    r"|_ZN.*basic_(stream|string|file)buf.*(5imbue|5uflow|6setbuf|9pbackfail|9showmanyc)"
)


class Table:
    """Flows by the names of functions, which hold in a module that meets the conditions.

    A key has one or more names, with a shell's braces: `str{,n}cmp` is `strcmp` and `strncmp`.
    """

    def __init__(self, entries: Entries, *conditions: Callable[[ir.Module], bool]) -> None:
        self.entries = entries
        self.conditions = conditions

    @cached_property
    def flows(self) -> Mapping[str, Sequence[Flow]]:
        return {name: flows for key, flows in self.entries.items() for name in names_in(key)}


def names_in(key: str) -> Iterator[str]:
    pending = key.split()
    for word in pending:  # it grows on the way
        if found := _INNERMOST_BRACES.search(word):
            before, after = word[: found.start()], word[found.end() :]
            pending += [before + choice + after for choice in found[1].split(",")]
        else:
            yield word


def has_library_allocator(module: ir.Module) -> bool:
    """If the program has its own `malloc` or `operator delete`, the library calls that."""
    return not any(_ALLOCATORS.match(s.name) and not s.is_declaration for s in module.symbols)


def has_library_streams(module: ir.Module) -> bool:
    """If the program has its own kind of stream, that is handed what is read and written."""
    return not any(_STREAM_HOOKS.match(symbol.name) for symbol in module.symbols)


def has_64_bit_pointers(module: ir.Module) -> bool:
    layout = module.certain_layout
    return layout.is_known and layout.pointer_bits() == 64


def is_for_linux(module: ir.Module) -> bool:
    return "linux" in module.triple
