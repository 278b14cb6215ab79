"""Run LLVM IR by the language reference and record what happens."""

from .errors import Unsupported
from .library.defaults import DEFAULT_EXTERNALS
from .machine.api import External, Machine, run, run_program
from .machine.core import LAPSES
from .machine.unwinding import Thrown
from .observe.events import (
    Access,
    Allocation,
    Capture,
    Computed,
    Convergent,
    Entered,
    Event,
    Free,
    Output,
    Synchronization,
)
from .observe.parts import Parts
from .observe.record import Activation, Choice, Fault, Run
from .values import (
    NULL,
    POISON,
    UNDEF,
    Buffer,
    Chosen,
    Fragment,
    MemoryObject,
    Pointer,
    Tag,
    UndefBits,
    Value,
    WideFloat,
    show,
    signed,
)

__all__ = [
    "DEFAULT_EXTERNALS",
    "LAPSES",
    "NULL",
    "POISON",
    "UNDEF",
    "Access",
    "Activation",
    "Allocation",
    "Buffer",
    "Capture",
    "Choice",
    "Chosen",
    "Computed",
    "Convergent",
    "Entered",
    "Event",
    "External",
    "Fault",
    "Fragment",
    "Free",
    "Machine",
    "MemoryObject",
    "Output",
    "Parts",
    "Pointer",
    "Run",
    "Synchronization",
    "Tag",
    "Thrown",
    "UndefBits",
    "Unsupported",
    "Value",
    "WideFloat",
    "run",
    "run_program",
    "show",
    "signed",
]
