"""Making the linker say so when OpenMP device code is linked without the launcher.

CMake's `COMPILER_LAUNCHER` does not cover links. GNU ld prints the section `.gnu.warning.NAME`
when an object refers to the symbol NAME, unless `--wrap` diverts the reference.
"""

from __future__ import annotations

from pathlib import Path

from attributor.driver.records import add_assembly
from attributor.driver.steps import Step

_SYMBOL = "__attributor_link"
SILENCE = f"--wrap={_SYMBOL}"
_TEXT = (
    "attributor cc does not run this link, so LLVM's openmp-opt may miscompile its kernels;"
    " with CMake, set CMAKE_<LANG>_LINKER_LAUNCHER too"
)


def add_to_module(path: str, step: Step) -> None:
    """Add the warning to the host's IR in a file, if it launches a kernel."""
    if step.is_flang or not step.is_elf:  # flang has no assembler
        return
    offloads = step.has("-fopenmp") and step.has("-fembed-offload-object=.*")
    if offloads and b"@__tgt_target_kernel(" in Path(path).read_bytes():
        warning = [f".pushsection .gnu.warning.{_SYMBOL}", f'.asciz "{_TEXT}"', ".popsection"]
        reference = [".pushsection .text", f".reloc ., BFD_RELOC_NONE, {_SYMBOL}", ".popsection"]
        add_assembly(path, [*warning, f".weak {_SYMBOL}", f".hidden {_SYMBOL}", *reference])
