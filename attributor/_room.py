"""Room on Python's stack."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def with_room(work: Callable[[], T]) -> T:
    """Call `work` in a block of stack that is large enough for any solve.

    CPython maps its stack in blocks of 16 KB and unmaps each as soon as it is left. Nested rules
    cross such an edge thousands of times, at two system calls and some page faults each.
    """
    return work()


# A frame of just over 1 MB gets a block of 2 MB. Pages that are not touched cost nothing.
with_room.__code__ = with_room.__code__.replace(co_stacksize=(1 << 17) + 1)
