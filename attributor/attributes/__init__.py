"""The core abstract attributes, and what it takes to write another."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from attributor.attributes.aliasing.offsets import Offsets
from attributor.attributes.aliasing.targets import UNKNOWN, VariadicArguments
from attributor.attributes.contents.held import Held
from attributor.attributes.contents.invariant_memory import invariant_memory
from attributor.attributes.contents.loaded_values import loaded_values
from attributor.attributes.control.assumptions import assumptions
from attributor.attributes.control.call_targets import (
    address_taken,
    call_edges,
    call_targets,
    callees,
    known_edges,
)
from attributor.attributes.control.callers import call_sites, callers, known_callers
from attributor.attributes.control.copying import can_be_copied
from attributor.attributes.control.flow_graph import phi_moves
from attributor.attributes.control.liveness import (
    is_edge_live,
    is_live,
    is_reached,
    live_blocks,
    live_instructions,
    noreturn,
    reached_instructions,
)
from attributor.attributes.control.reachability import may_follow, may_reach, may_run_during
from attributor.attributes.control.recursion import outside_recursion
from attributor.attributes.control.shape import dominators, loops, may_repeat, precedes
from attributor.attributes.control.signatures import changeable_signature, is_known_by_name
from attributor.attributes.control.undefined import breaks_a_demand
from attributor.attributes.control.uses import all_uses, mentions
from attributor.attributes.control.willreturn import mustprogress, require_finite_loops, willreturn
from attributor.attributes.effects.memory import memory
from attributor.attributes.effects.nonconvergent import nonconvergent
from attributor.attributes.effects.operations import never_synchronizes
from attributor.attributes.effects.side_effects import is_plain_write, is_removable
from attributor.attributes.floats.denormal_mode import denormal_mode
from attributor.attributes.floats.nofpclass import nofpclass
from attributor.attributes.framework.call_edge import CallEdge
from attributor.attributes.framework.declare import (
    arguments,
    calls,
    flag_attribute,
    functions,
    pointer_arguments,
    value_flag_attribute,
    values,
)
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.flows import (
    NEW,
    At,
    AtMost,
    Calls,
    Copies,
    Escapes,
    Fills,
    Formats,
    Inputs,
    Linked,
    LoadedFrom,
    Outputs,
    Returns,
    Scans,
    Stores,
    Within,
)
from attributor.attributes.framework.hidden_uses import is_found_by_name
from attributor.attributes.framework.inputs import (
    all_instructions,
    body,
    calls_without_a_name,
    use_list,
)
from attributor.attributes.framework.models import Callback, CallModel
from attributor.attributes.framework.positions import CallArgument, Result, describe, function_of
from attributor.attributes.framework.program import Program
from attributor.attributes.framework.semantics import (
    accessed_type,
    intrinsic,
    is_kernel,
    is_tail_result,
    parts_of,
)
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.simplification import Simplification
from attributor.attributes.framework.solve import manifest, solve
from attributor.attributes.framework.stated import stated
from attributor.attributes.framework.trust import (
    doubt,
    has_hidden_code,
    instrumentation_hooks,
    trust,
)
from attributor.attributes.pointers.accesses import FREE, Access, PointerInfo, Span
from attributor.attributes.pointers.address_spaces import address_spaces
from attributor.attributes.pointers.addresses import (
    Address,
    address_of,
    object_size,
    stripped,
    written_length,
)
from attributor.attributes.pointers.align import align
from attributor.attributes.pointers.allocations import (
    Allocation,
    allocation,
    allocator_alignment,
    freed_pointer,
)
from attributor.attributes.pointers.argument_flags import (
    captures,
    nofree_argument,
    readnone,
    readonly,
    writeonly,
)
from attributor.attributes.pointers.dereferenceable import dereferenceable, dereferenceable_or_null
from attributor.attributes.pointers.initializes import initializes
from attributor.attributes.pointers.known_accesses import accessed_bytes, known_accesses
from attributor.attributes.pointers.noalias import noalias
from attributor.attributes.pointers.nonnull import nonnull
from attributor.attributes.pointers.objects import objects_of, underlying_objects
from attributor.attributes.pointers.pointer_info import pointer_info
from attributor.attributes.pointers.used_bytes import used_bytes
from attributor.attributes.value.constants import constants, potential_constants
from attributor.attributes.value.inflows import inflows
from attributor.attributes.value.noundef import noundef
from attributor.attributes.value.range_arithmetic import Range
from attributor.attributes.value.ranges import integer_range
from attributor.attributes.value.returned import returned
from attributor.attributes.value.simplify import constant_at, simplified
from attributor.attributes.value.sources import inherit, sources
from attributor.attributes.value.ssa import SlotPhi, SSAForm, definition, ssa_form, uses_of
from attributor.engine import Attribute
from attributor.portable import may_call, nofree, norecurse, nosync, nounwind, unused

if TYPE_CHECKING:
    from attributor.attributes.aliasing.cells import Privacy, privacy
    from attributor.attributes.aliasing.indirect import indirect_targets
    from attributor.attributes.aliasing.may_alias import may_alias
    from attributor.attributes.aliasing.overlap import offsets_overlap
    from attributor.attributes.aliasing.points_to import points_to, targets_of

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
    "AANoAliasAddrSpace": (address_spaces,),
    "AAInvariantLoadPointer": (invariant_memory,),
    "AANoFPClass": (nofpclass,),
    "AADenormalFPMath": (denormal_mode,),
    "AAAllocationInfo": (used_bytes,),
}
"""For each class of LLVM's Attributor, the core attributes that do its work."""
CORE = (*dict.fromkeys(each for group in LLVM_NAMES.values() for each in group), initializes)
"""The attributes that the `attributor` pass writes back and that `analyze` shows."""

__all__ = [
    "CORE",
    "FREE",
    "LLVM_NAMES",
    "NEW",
    "UNKNOWN",
    "Access",
    "Address",
    "Allocation",
    "At",
    "AtMost",
    "CallArgument",
    "CallEdge",
    "CallModel",
    "Callback",
    "Calls",
    "Choices",
    "Copies",
    "Edits",
    "Escapes",
    "Fills",
    "Formats",
    "Held",
    "Inputs",
    "Linked",
    "LoadedFrom",
    "Offsets",
    "Outputs",
    "PointerInfo",
    "Privacy",
    "Program",
    "Range",
    "Result",
    "Returns",
    "SSAForm",
    "Scans",
    "Simplification",
    "SlotPhi",
    "Span",
    "Stores",
    "VariadicArguments",
    "Within",
    "accessed_bytes",
    "accessed_type",
    "address_of",
    "address_spaces",
    "address_taken",
    "align",
    "all_instructions",
    "all_uses",
    "allocation",
    "allocator_alignment",
    "arguments",
    "assumptions",
    "body",
    "breaks_a_demand",
    "call_edges",
    "call_sites",
    "call_targets",
    "callees",
    "callers",
    "calls",
    "calls_without_a_name",
    "can_be_copied",
    "captures",
    "changeable_signature",
    "constant_at",
    "constants",
    "definition",
    "denormal_mode",
    "dereferenceable",
    "dereferenceable_or_null",
    "describe",
    "dominators",
    "doubt",
    "flag_attribute",
    "freed_pointer",
    "function_of",
    "functions",
    "has_hidden_code",
    "indirect_targets",
    "inflows",
    "inherit",
    "initializes",
    "instrumentation_hooks",
    "integer_range",
    "intrinsic",
    "invariant_memory",
    "is_edge_live",
    "is_found_by_name",
    "is_kernel",
    "is_known_by_name",
    "is_live",
    "is_plain_write",
    "is_reached",
    "is_removable",
    "is_tail_result",
    "known_accesses",
    "known_callers",
    "known_edges",
    "live_blocks",
    "live_instructions",
    "loaded_values",
    "loops",
    "manifest",
    "may_alias",
    "may_call",
    "may_follow",
    "may_reach",
    "may_repeat",
    "may_run_during",
    "memory",
    "mentions",
    "mustprogress",
    "never_synchronizes",
    "noalias",
    "nofpclass",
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
    "offsets_overlap",
    "outside_recursion",
    "parts_of",
    "phi_moves",
    "pointer_arguments",
    "pointer_info",
    "points_to",
    "potential_constants",
    "precedes",
    "privacy",
    "reached_instructions",
    "readnone",
    "readonly",
    "require_finite_loops",
    "returned",
    "simplified",
    "solve",
    "sources",
    "ssa_form",
    "stated",
    "stripped",
    "targets_of",
    "trust",
    "underlying_objects",
    "unused",
    "use_list",
    "used_bytes",
    "uses_of",
    "value_flag_attribute",
    "values",
    "willreturn",
    "writeonly",
    "written_length",
]

# The default pass needs no points-to analysis, so that loads on first use.
_IN_ALIASING = {
    "Privacy": "cells",
    "privacy": "cells",
    "indirect_targets": "indirect",
    "may_alias": "may_alias",
    "offsets_overlap": "overlap",
    "points_to": "points_to",
    "targets_of": "points_to",
}

if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> Any:
        if name not in _IN_ALIASING:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        home = import_module(f"{__name__}.aliasing.{_IN_ALIASING[name]}")
        return globals().setdefault(name, getattr(home, name))
