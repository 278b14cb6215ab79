"""The externals that every run has."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from .cxx import CXX
from .heap import HEAP
from .intrinsics import INTRINSICS
from .jumps import JUMPS
from .libc import LIBC
from .stdio import STDIO

if TYPE_CHECKING:
    from ..machine.api import External

BUILTINS = INTRINSICS | LIBC | HEAP | STDIO | JUMPS | CXX

DEFAULT_EXTERNALS: Mapping[str, External] = MappingProxyType(
    {name: builtin.body for name, builtin in BUILTINS.items()}
)
"""The bodies of the intrinsics and library functions that every run has, by name."""
