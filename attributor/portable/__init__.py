"""Call edges, liveness of functions and effect attributes for any IR. There is no IR in here."""

from attributor.portable.call_graph import Members, may_call, may_lead_to, norecurse
from attributor.portable.control_flow import (
    Callees,
    Callers,
    ControlFlow,
    Edge,
    FlowGraph,
    flow_graph,
)
from attributor.portable.effects import nofree, nosync, nounwind
from attributor.portable.protocol import Mention, Operation, Program, callees
from attributor.portable.uses import callers, live_mentions, unused

__all__ = [
    "Callees",
    "Callers",
    "ControlFlow",
    "Edge",
    "FlowGraph",
    "Members",
    "Mention",
    "Operation",
    "Program",
    "callees",
    "callers",
    "flow_graph",
    "live_mentions",
    "may_call",
    "may_lead_to",
    "nofree",
    "norecurse",
    "nosync",
    "nounwind",
    "unused",
]
