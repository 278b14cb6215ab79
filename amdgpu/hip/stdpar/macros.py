"""The macros that tell the hipstdpar library what the compiler handles."""

from __future__ import annotations


def macros(*, interpose_alloc: bool = False, device: bool = False) -> dict[str, str]:
    """The macros to define, with their values, when compiling a hipstdpar program.

    interpose_alloc  `hipstdpar-interpose-alloc` will run on the host code.
    device           this is the device compilation, which is never interposed.
    """
    names = ["__HIPSTDPAR__"]
    if interpose_alloc and not device:
        names += ["__HIPSTDPAR_INTERPOSE_ALLOC__", "__HIPSTDPAR_INTERPOSE_ALLOC_V1__"]
    return dict.fromkeys(names, "1")
