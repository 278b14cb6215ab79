"""Call edges, liveness of functions and effect attributes for any IR. There is no IR in here."""

from attributor.portable._attributes import (
    callers,
    may_call,
    nofree,
    norecurse,
    nosync,
    nounwind,
    unused,
)
from attributor.portable._protocol import Mention, Operation, Program

__all__ = [
    "Mention",
    "Operation",
    "Program",
    "callers",
    "may_call",
    "nofree",
    "norecurse",
    "nosync",
    "nounwind",
    "unused",
]
