"""The externals that every run has."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from .c.characters import CHARACTERS
from .c.maths import MATHS
from .c.numbers import NUMBERS
from .c.printing import PRINTING
from .c.scanning import SCANNING
from .c.sorting import SORTING
from .c.strings import STRINGS
from .c.wide import WIDE
from .cxx.abi import CXX
from .cxx.buffers import BUFFERS
from .cxx.containers import CONTAINERS
from .cxx.errors import ERRORS
from .cxx.exceptions import EXCEPTIONS
from .cxx.formatting import FORMATTING
from .cxx.streams import IOSTREAMS
from .cxx.strings import CXX_STRINGS
from .cxx.type_info import TYPES
from .heap import HEAP
from .intrinsics import INTRINSICS
from .jumps import JUMPS
from .prototypes import Library
from .system.clock import CLOCK
from .system.descriptors import DESCRIPTORS
from .system.exits import EXITS
from .system.locks import LOCKS
from .system.options import OPTIONS
from .system.process import PROCESS
from .system.streams import OUTPUT, STREAMS
from .x86 import X86

if TYPE_CHECKING:
    from ..machine.api import External

CORE = Library.of(
    INTRINSICS, X86, HEAP, STRINGS, NUMBERS, MATHS, PRINTING, OUTPUT, JUMPS, EXITS, CXX, EXCEPTIONS
)
"""The functions that compilers know by name. A generated world gives the others hostile bodies."""

BUILTINS = Library.of(
    CORE,
    *(CHARACTERS, WIDE, SCANNING, SORTING, STREAMS, DESCRIPTORS, CLOCK, PROCESS, OPTIONS, LOCKS),
    *(TYPES, ERRORS, CXX_STRINGS, CONTAINERS, BUFFERS, IOSTREAMS, FORMATTING),
)

DEFAULT_EXTERNALS: Mapping[str, External] = MappingProxyType(
    {name: builtin.body for name, builtin in BUILTINS.items()}
)
"""The bodies of the intrinsics and library functions that every run has, by name."""
