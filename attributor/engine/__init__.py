"""Fixpoints of abstract attributes over any program. There is no IR in here."""

from attributor.engine._attribute import Attribute, Input, VirtualUse, attribute
from attributor.engine._check import FixpointError
from attributor.engine._explain import Explanation, Step
from attributor.engine._follower import Change, Suggestion
from attributor.engine._lattices import (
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
    at_least,
)
from attributor.engine._monitor import Monitor, Work
from attributor.engine._node import Event
from attributor.engine._query import Query
from attributor.engine._solution import Solution, Statistics, solve

__all__ = [
    "EMPTY",
    "FLAG",
    "Attribute",
    "BitSet",
    "BoundedInteger",
    "CappedSet",
    "Change",
    "Event",
    "Explanation",
    "FixpointError",
    "Input",
    "Interval",
    "Lattice",
    "Map",
    "Monitor",
    "Ordered",
    "Product",
    "Query",
    "Solution",
    "Statistics",
    "Step",
    "Suggestion",
    "VirtualUse",
    "Work",
    "at_least",
    "attribute",
    "solve",
]
