"""Property tests for attributes, lattices and passes. See docs/testing.md.

The names here load on first use: pytest imports this package for its plug-in, and must not
wait for Hypothesis or the IR layer.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import check_attribute, check_pass
    from .checks.failure import CheckFailed, Failure
    from .checks.kits import Kit, Trial
    from .checks.laws import check_lattice
    from .checks.soundness import ORACLES, Oracle
    from .oracles.observations import Observation, calls_at, values_at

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
    "ORACLES": "checks.soundness",
    "CheckFailed": "checks.failure",
    "Failure": "checks.failure",
    "Kit": "checks.kits",
    "Observation": "oracles.observations",
    "Oracle": "checks.soundness",
    "Trial": "checks.kits",
    "calls_at": "oracles.observations",
    "check_attribute": "api",
    "check_lattice": "checks.laws",
    "check_pass": "api",
    "values_at": "oracles.observations",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
