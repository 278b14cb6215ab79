"""Two flags for pytest. It loads this in every run, so nothing here imports Hypothesis."""

from __future__ import annotations

import pytest

from .profiles import COUNTS, PROFILE_VARIABLE, SEED_VARIABLE


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("attributor")
    sizes = ", ".join(f"{name} tries {count} modules" for name, count in COUNTS.items())
    group.addoption(
        "--attributor-profile",
        choices=list(COUNTS),
        help=f"for each check, {sizes} (default quick)",
    )
    group.addoption(
        "--attributor-seed", type=int, metavar="N", help="the seed of each check's first module"
    )


def pytest_configure(config: pytest.Config) -> None:
    environment = pytest.MonkeyPatch()
    config.add_cleanup(environment.undo)
    for variable, option in ((PROFILE_VARIABLE, "profile"), (SEED_VARIABLE, "seed")):
        if (value := config.getoption(f"attributor_{option}")) is not None:
            environment.setenv(variable, str(value))
