"""A fixpoint framework for interprocedural analysis of LLVM IR that can say why.

The names here load on first use, so that `attributor.engine` and `attributor.ir` cost only
themselves to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attributor.attributes import manifest, solve
    from attributor.errors import AttributorError
    from attributor.ir import parse_module, read_module, write_module
    from attributor.passes import run_passes

__all__ = [
    "AttributorError",
    "manifest",
    "parse_module",
    "read_module",
    "run_passes",
    "solve",
    "write_module",
]

_HOMES = {
    "AttributorError": "errors",
    "manifest": "attributes",
    "solve": "attributes",
    "parse_module": "ir",
    "read_module": "ir",
    "write_module": "ir",
    "run_passes": "passes",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'attributor' has no attribute '{name}'")
    return getattr(import_module(f"attributor.{_HOMES[name]}"), name)
