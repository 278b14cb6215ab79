"""The core abstract attributes, and what it takes to write another."""

from typing import Any

from attributor.attributes._accesses import FREE, Access, PointerInfo, Span
from attributor.attributes._address_spaces import address_spaces
from attributor.attributes._addresses import Address, object_size, stripped
from attributor.attributes._align import align
from attributor.attributes._allocations import allocator_alignment
from attributor.attributes._argument_flags import (
    captures,
    nofree_argument,
    readnone,
    readonly,
    writeonly,
)
from attributor.attributes._assumptions import assumptions
from attributor.attributes._calls import (
    CallEdge,
    address_taken,
    call_edges,
    call_sites,
    call_targets,
    callees,
    callers,
    known_callers,
    known_edges,
)
from attributor.attributes._constants import constants, potential_constants
from attributor.attributes._contents import Held, loaded_values
from attributor.attributes._declare import (
    arguments,
    calls,
    flag_attribute,
    functions,
    pointer_arguments,
    value_flag_attribute,
    values,
)
from attributor.attributes._dereferenceable import dereferenceable, dereferenceable_or_null
from attributor.attributes._edits import Edits
from attributor.attributes._flags import (
    nofree,
    nonconvergent,
    norecurse,
    noreturn,
    nosync,
    nounwind,
)
from attributor.attributes._hidden_uses import is_found_by_name
from attributor.attributes._inflows import inflows
from attributor.attributes._liveness import (
    all_uses,
    is_edge_live,
    is_live,
    is_reached,
    live_blocks,
    live_instructions,
    unused,
)
from attributor.attributes._memory import memory
from attributor.attributes._models import Callback, CallModel
from attributor.attributes._noalias import noalias
from attributor.attributes._nonnull import nonnull
from attributor.attributes._noundef import noundef
from attributor.attributes._objects import objects_of, underlying_objects
from attributor.attributes._pointer_info import pointer_info
from attributor.attributes._positions import CallArgument, Result, describe, function_of
from attributor.attributes._program import Program, body, doubt, intrinsic, stated, trust, use_list
from attributor.attributes._range_arithmetic import Range
from attributor.attributes._ranges import integer_range
from attributor.attributes._reachability import may_call, may_follow, may_reach
from attributor.attributes._sets import Choices
from attributor.attributes._shape import dominators, loops, precedes
from attributor.attributes._solve import manifest, solve
from attributor.attributes._sources import inherit, returned, sources
from attributor.attributes._termination import mustprogress, willreturn
from attributor.engine import Attribute

LLVM_NAMES: dict[str, tuple[Attribute[Any, Any], ...]] = {
    "AAIsDead": (live_blocks, unused),
    "AAUndefinedBehavior": (live_blocks,),
    "AACallEdges": (callers,),
    "AAIndirectCallInfo": (call_targets,),
    "AANoUnwind": (nounwind,),
    "AANoFree": (nofree, nofree_argument),
    "AANoSync": (nosync,),
    "AANoRecurse": (norecurse,),
    "AAWillReturn": (willreturn,),
    "AANoReturn": (noreturn,),
    "AAMustProgress": (mustprogress,),
    "AANonConvergent": (nonconvergent,),
    "AAMemoryLocation": (memory,),
    "AAMemoryBehavior": (memory, readnone, readonly, writeonly),
    "AANoCapture": (captures,),
    "AANoAlias": (noalias,),
    "AANoUndef": (noundef,),
    "AANonNull": (nonnull,),
    "AAAlign": (align,),
    "AADereferenceable": (dereferenceable, dereferenceable_or_null),
    "AAPotentialValues": (potential_constants, returned),
    "AAPotentialConstantValues": (potential_constants,),
    "AAValueSimplify": (potential_constants,),
    "AAValueConstantRange": (integer_range,),
    "AAUnderlyingObjects": (underlying_objects,),
    "AAPointerInfo": (pointer_info,),
    "AAAssumptionInfo": (assumptions,),
    "AAAddressSpace": (address_spaces,),
}
"""For each class of LLVM's Attributor, the core attributes that do its work."""
CORE = tuple(dict.fromkeys(each for group in LLVM_NAMES.values() for each in group))
"""The attributes that the `attributor` pass writes back and that `analyze` shows."""

__all__ = [
    "CORE",
    "FREE",
    "LLVM_NAMES",
    "Access",
    "Address",
    "CallArgument",
    "CallEdge",
    "CallModel",
    "Callback",
    "Choices",
    "Edits",
    "Held",
    "PointerInfo",
    "Program",
    "Range",
    "Result",
    "Span",
    "address_spaces",
    "address_taken",
    "align",
    "all_uses",
    "allocator_alignment",
    "arguments",
    "assumptions",
    "body",
    "call_edges",
    "call_sites",
    "call_targets",
    "callees",
    "callers",
    "calls",
    "captures",
    "constants",
    "dereferenceable",
    "dereferenceable_or_null",
    "describe",
    "dominators",
    "doubt",
    "flag_attribute",
    "function_of",
    "functions",
    "inflows",
    "inherit",
    "integer_range",
    "intrinsic",
    "is_edge_live",
    "is_found_by_name",
    "is_live",
    "is_reached",
    "known_callers",
    "known_edges",
    "live_blocks",
    "live_instructions",
    "loaded_values",
    "loops",
    "manifest",
    "may_call",
    "may_follow",
    "may_reach",
    "memory",
    "mustprogress",
    "noalias",
    "nofree",
    "nofree_argument",
    "nonconvergent",
    "nonnull",
    "norecurse",
    "noreturn",
    "nosync",
    "noundef",
    "nounwind",
    "object_size",
    "objects_of",
    "pointer_arguments",
    "pointer_info",
    "potential_constants",
    "precedes",
    "readnone",
    "readonly",
    "returned",
    "solve",
    "sources",
    "stated",
    "stripped",
    "trust",
    "underlying_objects",
    "unused",
    "use_list",
    "value_flag_attribute",
    "values",
    "willreturn",
    "writeonly",
]
