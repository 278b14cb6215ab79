"""Call edges, liveness of functions and effect attributes for any IR. There is no IR in here."""

from attributor.portable.call_graph import Members, may_call, may_lead_to, norecurse
from attributor.portable.effects import nofree, nosync, nounwind
from attributor.portable.protocol import Mention, Operation, Program, callees
from attributor.portable.uses import callers, live_mentions, unused

__all__ = [
    "Members",
    "Mention",
    "Operation",
    "Program",
    "callees",
    "callers",
    "live_mentions",
    "may_call",
    "may_lead_to",
    "nofree",
    "norecurse",
    "nosync",
    "nounwind",
    "unused",
]
