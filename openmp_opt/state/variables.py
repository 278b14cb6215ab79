"""The variables in which a linked runtime keeps a team's state, and the code that uses them.

The layout is that of LLVM 19. The state starts with the control variables, of which a thread gets
a copy of its own in a serialised region or a task. The runtime reads them through a pointer that is
either to that copy or to the team's.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import attrs

from attributor import ir
from attributor.attributes import stripped
from attributor.engine import Input, Query
from attributor.graphs import closure
from openmp_opt.runtime.functions import I32, INIT, PTR
from openmp_opt.runtime.kernels import TEAM_STATE, holders

_LEVEL, _ACTIVE_LEVEL, TEAM_SIZE, _HAS_THREAD_STATE, _WORK = 4, 8, 28, 32, 40  # offsets
_CONTROL_VARIABLES = range(0, TEAM_SIZE, 4)
_FIELDS = {**dict.fromkeys([*_CONTROL_VARIABLES, TEAM_SIZE, _HAS_THREAD_STATE], I32), _WORK: PTR}
_SET_BY_REGIONS = (_LEVEL, _ACTIVE_LEVEL, TEAM_SIZE, _WORK)
_IS_SPMD, _THREAD_STATES = "IsSPMDMode", "_ZN4ompx5state12ThreadStatesE"
_SWITCHES = ("__omp_rtl_assume_no_thread_state", "__omp_rtl_assume_no_nested_parallelism")
_OTHER_VARIABLES = {_IS_SPMD: I32, _THREAD_STATES: PTR, **dict.fromkeys(_SWITCHES, I32)}

COPY_MARK = ".folded."  # in the name of a copy of a function that has the state folded in

Field = tuple[str, int]
"""The name of a variable and an offset in it."""


class Situation(NamedTuple):
    """What is known of the state while some code runs.

    is_steady  only regions change it, and none is serialised
    level      0 outside the regions and 1 inside; None if the runtime keeps track of that
    is_sized   the region has a `num_threads` clause
    """

    is_spmd: bool
    is_steady: bool = False
    level: int | None = None
    is_sized: bool = False

    @property
    def suffix(self) -> str:
        """What ends the name of a function's copy for this situation."""
        if self.level is not None:
            return f"{COPY_MARK}{'sized' if self.is_sized else f'level{self.level}'}"
        return f"{COPY_MARK}{'spmd' if self.is_spmd else 'generic'}{'.steady' * self.is_steady}"


@attrs.define
class Uses:
    """How one function uses the state.

    choices  the operands of phis and selects that point to the control variables, with offsets
    others   any other use, which may be a write
    """

    loads: dict[ir.Load, Field] = attrs.Factory(dict)
    stores: dict[ir.Store, Field] = attrs.Factory(dict)
    choices: dict[tuple[ir.Instruction, int], int] = attrs.Factory(dict)
    others: list[ir.Instruction] = attrs.Factory(list)


@attrs.frozen(eq=False)
class RuntimeState:
    """The team's state variable, what a kernel starts it with, and the functions that use it.

    `needing_a_start` are the functions that use some other variable which the start sets.
    """

    variable: ir.GlobalVariable
    initial: Mapping[int, ir.Constant]
    uses: Mapping[ir.Function, Uses]
    needing_a_start: frozenset[ir.Value]

    def contents(self, situation: Situation) -> dict[Field, ir.Constant]:
        """The fields whose values are known."""
        known: dict[Field, ir.Constant] = {(_IS_SPMD, 0): ir.ConstantInt(I32, situation.is_spmd)}
        if not situation.is_steady:
            return known
        known |= {(name, 0): ir.ConstantInt(I32, 1) for name in _SWITCHES}
        known[_THREAD_STATES, 0] = ir.ConstantNull(PTR)
        fields = dict(self.initial)
        if situation.level is None:
            fields = {at: value for at, value in fields.items() if at not in _SET_BY_REGIONS}
        elif situation.level:
            fields[_LEVEL] = fields[_ACTIVE_LEVEL] = ir.ConstantInt(I32, 1)
            fields[TEAM_SIZE] = ir.ConstantInt(I32, 0)  # which stands for the whole block
            if situation.is_sized:
                del fields[TEAM_SIZE]
        return known | {(TEAM_STATE, at): value for at, value in fields.items()}

    def control_variables(self, situation: Situation) -> ir.Constant:
        """An array of their values, in a situation whose level is known."""
        known = self.contents(situation)
        values = [known[TEAM_STATE, at] for at in _CONTROL_VARIABLES]
        return ir.ConstantAggregate(ir.ArrayType(I32, len(values)), values)


@Input
def runtime_state(q: Query, module: ir.Module) -> RuntimeState | None:
    """None unless a runtime with the known layout is linked in."""
    variable, init = module.symbol(TEAM_STATE), module.symbol(INIT)
    if not isinstance(variable, ir.GlobalVariable) or not isinstance(init, ir.Function):
        return None
    uses: dict[ir.Function, Uses] = defaultdict(Uses)
    for each in filter(None, map(module.symbol, [TEAM_STATE, *_OTHER_VARIABLES])):
        if not _find_uses(module.data_layout, each, uses):
            return None
    stores = uses[init].stores.items()
    first = {(at, store.value) for store, (name, at) in stores if name == TEAM_STATE}
    initial = {at: value for at, value in first if isinstance(value, ir.Constant)}
    if len(first) != len(_FIELDS) or initial.keys() != _FIELDS.keys():
        return None
    written = (each for each in init.instructions() if isinstance(each, ir.Store))
    others = (each for each in written if each not in uses[init].stores)
    bases = (stripped(module.data_layout, each.pointer).base for each in others)
    prepared: list[ir.Value] = [each for each in bases if isinstance(each, ir.GlobalVariable)]
    users = closure(prepared, lambda each: () if isinstance(each, ir.Function) else holders(each))
    return RuntimeState(variable, initial, dict(uses), frozenset(users))


def _find_uses(layout: ir.DataLayout, variable: ir.Value, found: dict[ir.Function, Uses]) -> bool:
    """Add the uses of a variable to `found`. False if another global holds its address."""
    fields = _FIELDS if variable.name == TEAM_STATE else {0: _OTHER_VARIABLES[variable.name]}
    for pointer in closure([variable], derived_pointers):
        address = stripped(layout, pointer)
        offset = address.constant if address.base is variable else None
        is_chosen = isinstance(address.base, ir.Phi | ir.Select)
        for use in pointer.uses:
            if not isinstance(user := use.user, ir.Instruction):
                if not _is_derived(user):
                    return False
                continue
            uses, type = found[user.function], None if offset is None else fields.get(offset)
            match user:
                case ir.Load(volatile=False) if offset is not None and user.type is type:
                    uses.loads[user] = (variable.name, offset)
                case ir.Store(volatile=False) if offset is not None and user.value.type is type:
                    if user.value is pointer:
                        uses.others.append(user)
                    else:
                        uses.stores[user] = (variable.name, offset)
                case ir.Load() | ir.Phi() | ir.Select() if is_chosen:
                    pass
                case ir.Phi() | ir.Select() if fields is _FIELDS and pointer.type is PTR:
                    if offset is not None and offset in _CONTROL_VARIABLES:
                        uses.choices[user, use.index] = offset
                    else:
                        uses.others.append(user)
                case _ if isinstance(user, ir.Phi | ir.Select) or not _is_derived(user):
                    uses.others.append(user)
    return True


def derived_pointers(pointer: ir.Value) -> list[ir.Value]:
    return [use.user for use in pointer.uses if _is_derived(use.user)]


def _is_derived(value: ir.Value) -> bool:
    return getattr(value, "opcode", "") in ("getelementptr", "addrspacecast", "phi", "select")
