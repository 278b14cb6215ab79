"""How hard a check tries. The environment holds the choice, so worker processes inherit it."""

from __future__ import annotations

import os
from typing import NamedTuple

from attributor.errors import AttributorError

PROFILE_VARIABLE = "ATTRIBUTOR_PROFILE"
SEED_VARIABLE = "ATTRIBUTOR_SEED"
COUNTS = {"quick": 200, "thorough": 5000}


class Profile(NamedTuple):
    examples: int
    seed: int


def random_seed() -> int:
    return int.from_bytes(os.urandom(4))


def current_profile(count: int | None = None, seed: int | None = None) -> Profile:
    """`quick` always tries the same modules, so that a test is not flaky; `thorough` new ones."""
    name = os.environ.get(PROFILE_VARIABLE) or "quick"
    if name not in COUNTS:
        raise AttributorError(f"{PROFILE_VARIABLE} is '{name}'; give {' or '.join(COUNTS)}")
    if count is not None and count < 1:
        raise AttributorError(f"a check needs at least one example, not {count}")
    if seed is None and (given := os.environ.get(SEED_VARIABLE)):
        if not given.isdecimal():
            raise AttributorError(f"{SEED_VARIABLE} is '{given}'; give a number")
        seed = int(given)
    if seed is None:
        seed = 0 if name == "quick" else random_seed()
    return Profile(count or COUNTS[name], seed)
