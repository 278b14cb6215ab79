"""Property tests for attributes, lattices and passes. See docs/testing.md.

The names here load on first use: pytest imports this package for its plug-in, and must not
wait for Hypothesis or the IR layer.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attributor.testing._api import check_attribute, check_pass
    from attributor.testing._failure import CheckFailed, Failure
    from attributor.testing._kits import Kit, Trial
    from attributor.testing._laws import check_lattice
    from attributor.testing._observations import Observation, calls_at, values_at
    from attributor.testing._soundness import ORACLES, Oracle

__all__ = [
    "ORACLES",
    "CheckFailed",
    "Failure",
    "Kit",
    "Observation",
    "Oracle",
    "Trial",
    "calls_at",
    "check_attribute",
    "check_lattice",
    "check_pass",
    "values_at",
]

_HOMES = {
    "ORACLES": "_soundness",
    "CheckFailed": "_failure",
    "Failure": "_failure",
    "Kit": "_kits",
    "Observation": "_observations",
    "Oracle": "_soundness",
    "Trial": "_kits",
    "calls_at": "_observations",
    "check_attribute": "_api",
    "check_lattice": "_laws",
    "check_pass": "_api",
    "values_at": "_observations",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
