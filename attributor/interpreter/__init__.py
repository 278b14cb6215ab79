"""Run LLVM IR by the language reference and record what happens. See docs/interpreter.md."""

from ._errors import Unsupported
from ._events import (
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
from ._library import DEFAULT_EXTERNALS
from ._machine import External, Machine, run
from ._record import Activation, Choice, Fault, Run
from ._unwinding import Thrown
from ._values import (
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
    "show",
    "signed",
]
