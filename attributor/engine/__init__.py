"""Fixpoints of abstract attributes over any program. There is no IR in here."""

from attributor.engine.declarations import (
    Attribute,
    Contributor,
    Input,
    VirtualUse,
    attribute,
    contributor,
)
from attributor.engine.events import Event
from attributor.engine.explain.reasons import Explanation, Question, Step
from attributor.engine.incremental.follower import Change, Edited, Follower, Suggestion
from attributor.engine.lattices import (
    EMPTY,
    FLAG,
    BitSet,
    BoundedInteger,
    CappedSet,
    Interval,
    Lattice,
    Map,
    Ordered,
    Product,
    Without,
    at_least,
    describe_value,
)
from attributor.engine.long_falls import NeedsWidening
from attributor.engine.monitor import Monitor, Work
from attributor.engine.query import GaveUp, Query
from attributor.engine.solution import Solution, Statistics, solve
from attributor.engine.verify import FixpointError

__all__ = [
    "EMPTY",
    "FLAG",
    "Attribute",
    "BitSet",
    "BoundedInteger",
    "CappedSet",
    "Change",
    "Contributor",
    "Edited",
    "Event",
    "Explanation",
    "FixpointError",
    "Follower",
    "GaveUp",
    "Input",
    "Interval",
    "Lattice",
    "Map",
    "Monitor",
    "NeedsWidening",
    "Ordered",
    "Product",
    "Query",
    "Question",
    "Solution",
    "Statistics",
    "Step",
    "Suggestion",
    "VirtualUse",
    "Without",
    "Work",
    "at_least",
    "attribute",
    "contributor",
    "describe_value",
    "solve",
]
