"""Property tests for attributes, lattices and passes. See docs/reference/testing/checks.md.

The names here load on first use: pytest imports this package for its plug-in, and must not
wait for Hypothesis or the IR layer.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import check_analysis, check_attribute, check_findings, check_pass, check_program
    from .checks.failure import CheckFailed, Failure
    from .checks.laws import check_lattice
    from .checks.passes import Kit, Trial
    from .checks.soundness import ORACLES, Oracle
    from .checks.tally import Tally
    from .mutation.survey import Mutations, Survivor, Verdict
    from .oracles.changes import change_oracle
    from .oracles.dataflow import analysis_oracles, state_oracle, value_oracle
    from .oracles.observations import Observation, calls_at, values_at
    from .oracles.visits import Visit, visits_at
    from .strategies.library import LibraryFunction

__all__ = [
    "ORACLES",
    "CheckFailed",
    "Failure",
    "Kit",
    "LibraryFunction",
    "Mutations",
    "Observation",
    "Oracle",
    "Survivor",
    "Tally",
    "Trial",
    "Verdict",
    "Visit",
    "analysis_oracles",
    "calls_at",
    "change_oracle",
    "check_analysis",
    "check_attribute",
    "check_findings",
    "check_lattice",
    "check_pass",
    "check_program",
    "state_oracle",
    "value_oracle",
    "values_at",
    "visits_at",
]

# The cheapest to import come first.
_HOMES = (
    "checks.failure",
    "oracles.observations",
    "oracles.visits",
    "oracles.dataflow",
    "checks.laws",
    "checks.soundness",
    "checks.passes",
    "mutation.survey",
    "api",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
