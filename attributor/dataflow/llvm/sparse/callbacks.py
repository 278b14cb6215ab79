"""The calls that the C library makes of a function that it is given."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir


class Broker(NamedTuple):
    """A declared function that calls its operand number `callee`.

    arguments  the operand that each argument of the callback gets.
    array      the operand of which it gets some element, and the one with that element's size.
    """

    callee: int
    arguments: tuple[int, ...]
    array: tuple[int, int] | None = None
    starts_thread: bool = False


BROKERS = {
    "qsort": Broker(3, (0, 0), array=(0, 2)),
    "qsort_r": Broker(3, (0, 0, 4), array=(0, 2)),
    "bsearch": Broker(4, (0, 1), array=(1, 3)),
    "pthread_create": Broker(2, (3,), starts_thread=True),
    "thrd_create": Broker(1, (2,), starts_thread=True),
}


def broker_of(call: ir.Call) -> Broker | None:
    """How a call calls back, if it does. Any body that it enters is then that of a callback."""
    callee = call.callee
    if isinstance(callee, ir.Function) and (broker := BROKERS.get(callee.name)):
        if callee.is_declaration and max(broker.callee, *broker.arguments) < len(call.arguments):
            return broker
    return None


def starts_thread(call: ir.Call) -> bool:
    """Whether the body that a call enters runs in a new thread."""
    broker = broker_of(call)
    return bool(broker and broker.starts_thread)


def passed_operands(call: ir.Call) -> tuple[int, ...] | range:
    """For each argument of the body that a call enters, the number of its operand."""
    broker = broker_of(call)
    return broker.arguments if broker else range(len(call.arguments))
