"""Making the linker say so when a link that needs the launcher runs without it.

CMake's `COMPILER_LAUNCHER` does not cover links. GNU ld prints the section `.gnu.warning.NAME`
when an object refers to the symbol NAME, unless `--wrap` diverts the reference.
"""

from __future__ import annotations

import re
from pathlib import Path

from attributor.driver.records import add_assembly
from attributor.driver.steps import Step

_SYMBOL = "__attributor_link"
SILENCE = f"--wrap={_SYMBOL}"


def add_to_module(path: str, step: Step, *, whole_program: bool) -> None:
    """Add the warning to the host's IR in a file, if the step leaves work for the link."""
    if step.is_flang or not step.is_elf:  # flang has no assembler
        return
    if step.has("-fopenmp") and step.has("-fembed-offload-object=.*"):
        pattern, loss = rb"@__tgt_target_kernel\(", "LLVM's openmp-opt may miscompile its kernels"
    elif whole_program:  # once for a program, and never for those who use its libraries
        pattern, loss = rb"(?m)^define .*@main\(", "the passes of --whole-program do not run"
    else:
        return
    if re.search(pattern, Path(path).read_bytes()):
        text = f"attributor cc does not run this link, so {loss}"
        text += "; with CMake, set CMAKE_<LANG>_LINKER_LAUNCHER too"
        warning = [f".pushsection .gnu.warning.{_SYMBOL}", f'.asciz "{text}"', ".popsection"]
        reference = [".pushsection .text", f".reloc ., BFD_RELOC_NONE, {_SYMBOL}", ".popsection"]
        add_assembly(path, [*warning, f".weak {_SYMBOL}", f".hidden {_SYMBOL}", *reference])
