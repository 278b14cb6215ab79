"""Cutting a front end's step in two, at the IR."""

from __future__ import annotations

from attributor.driver.steps import Step

NO_OPENMP_OPT = "-openmp-opt-disable"

_LTO = ("-flto(=.*)?", "-ffat-lto-objects")
# These put a file or the module itself into the module, which must happen once.
_EMBEDDING = ("-fembed-offload-object=.*", "-fembed-bitcode(=.*)?")
_LIBRARIES = ("-mlink-builtin-bitcode ", "-mlink-bitcode-file ")
_LOGS = ("-serialize-diagnostic-file ", "-ftime-trace(=.*)?", "-header-include-file ")


def to_ir(step: Step, path: str, action: str = "-emit-llvm") -> Step:
    """The step up to the IR that LLVM's passes would get."""
    return without_llvm_passes(step.without(*_LTO, *_EMBEDDING).writing(path, action))


def from_ir(step: Step) -> Step:
    """The rest of the step, on IR from standard input: a temporary name would get into outputs."""
    return without_logs(step).without("-discard-value-names", *_LIBRARIES).reading_ir("-")


def without_logs(step: Step) -> Step:
    return step.without(*_LOGS)


def llvm_passes_only(step: Step, path: str) -> Step:
    """The middle of the step, from IR to IR."""
    return from_ir(step).without(*_LTO, *_EMBEDDING).writing(path, "-emit-llvm")


def without_llvm_passes(step: Step) -> Step:
    if step.is_flang:  # which has no flag for it; -O0 would also change the IR that it makes
        return step.adding("-mllvm", "-opt-bisect-limit=0", "-mllvm", "-opt-bisect-verbose=false")
    return step.adding("-disable-llvm-passes")


def without_openmp_opt(step: Step) -> Step:
    """LLVM's openmp-opt would make the rewrites that ours refuses as wrong."""
    is_wanted = step.has("-fopenmp") and not step.has(f"-?{NO_OPENMP_OPT}")
    return step.adding("-mllvm", NO_OPENMP_OPT) if is_wanted else step


def with_locations(step: Step) -> Step:
    """A request for remarks makes clang track source lines, without debug info in the object."""
    return step if step.is_flang or step.has("-Rpass.*") else step.adding("-Rpass=^$")


def with_bitcode_beside_code(step: Step) -> Step:
    """The step as `-flto -ffat-lto-objects` would make it, whose object suits any tool."""
    step = step.without(*_LTO).adding("-flto=full", "-ffat-lto-objects")
    return step if step.action == "-S" else step.writing(step.output or "-", "-emit-obj")
