"""The externals that every run has."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from .cxx import CXX
from .intrinsics import INTRINSICS
from .jumps import JUMPS
from .libc import LIBC

if TYPE_CHECKING:
    from ..machine.api import External

DEFAULT_EXTERNALS: Mapping[str, External] = MappingProxyType(INTRINSICS | LIBC | JUMPS | CXX)
"""The bodies of the intrinsics and library functions that every run has, by name."""
