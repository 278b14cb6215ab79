"""Passes on llvmlite's modules, and so on Numba's. Needs `pip install llvmlite`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from attributor.errors import AttributorError
from attributor.ir import DataLayout, parse_module
from attributor.ir.target.dialect import NEWEST_VERSION, OLDEST_VERSION
from attributor.passes import Report, run_passes

__all__ = ["optimize"]


def optimize(
    module: Any,
    pipeline: str = "attributor",
    *,
    on_report: Callable[[Report], object] | None = None,
    **settings: Any,
) -> Any:
    """A new, verified `llvmlite.binding.ModuleRef`: the module after the passes.

    module     an `llvmlite.ir.Module` or a `ModuleRef`, which is not changed. One that names
               neither a target nor a data layout is taken to be for this machine.
    on_report  is given the remarks and warnings.
    settings   go to `run_passes`: `options`, `closed_world`, `monitor` and so on.
    """
    try:
        from llvmlite import binding, ir  # type: ignore[import-untyped]
    except ImportError as error:
        raise AttributorError("optimize needs llvmlite: pip install llvmlite") from error
    if not isinstance(module, ir.Module | binding.ModuleRef):
        raise AttributorError(
            f"optimize takes an llvmlite.ir.Module or a ModuleRef, not {type(module).__name__}"
        )
    if getattr(module, "closed", False):
        raise AttributorError("the ModuleRef is closed, or was consumed by link_in")
    version = binding.llvm_version_info[0]
    if version < OLDEST_VERSION:
        raise AttributorError(f"llvmlite has LLVM {version}, but {OLDEST_VERSION} is needed")

    name = module.name or "<llvmlite>"
    # LLVM reads it first, since llvmlite.ir writes typed pointers, and trusts its caller.
    complaint = f"{name}: error: LLVM rejects the module"
    with binding.create_context() as scratch, _verified(str(module), scratch, complaint) as read:
        text = str(read)
    ours = parse_module(text, name, llvm_version=min(version, NEWEST_VERSION))
    if not module.data_layout:
        # Offsets and alignments are deduced from the layout, so it must be the real one.
        ours.data_layout = _layout_of_host(module.triple) or ours.data_layout
        if not str(ours.data_layout):
            raise ours.error(f"the data layout of '{module.triple}' is not known: set data_layout")
    report = run_passes(ours, pipeline, **settings)
    context = getattr(module, "_context", None)  # only modules of one context can be linked
    result = _verified(ours.text(), context, f"{name}: error: LLVM rejects what the passes made")
    result.name = module.name
    if on_report is not None:
        on_report(report)
    return result


def _verified(text: str, context: Any, complaint: str) -> Any:
    from llvmlite import binding

    module = None
    try:
        module = binding.parse_assembly(text, context)
        module.verify()
    except RuntimeError as error:
        if module is not None:
            module.close()  # before its context is
        raise AttributorError(f"{complaint}: {str(error).strip()}") from None
    return module


def _layout_of_host(triple: str) -> DataLayout | None:
    """That which a JIT gives a module without one. None for a module of another target."""
    from llvmlite import binding

    if triple not in ("", "unknown-unknown-unknown", binding.get_process_triple()):
        return None
    binding.initialize_native_target()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine()
    return DataLayout(str(machine.target_data))
