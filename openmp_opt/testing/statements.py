"""The statements that contain no others."""

from __future__ import annotations

from collections.abc import Sequence

from openmp_opt.testing.scope import CELL, LARGEST, Cells, Does, Helper, Scope

_BUDGET = 90  # statements that one call of a function may run
_LARGE_SIZES = (20_000, 40_000)  # too much for a stack; two are too much for shared memory
_HIDDEN = Does.WRITE | Does.GLOBAL  # what a call does to state that the module cannot see
_ASKS = Does.RUNTIME | Does.GLOBAL


def compute(scope: Scope) -> None:
    operation = scope.unit.random.choice(("add", "xor", "sub"))
    scope.define(f"{operation} i32 {scope.value()}, {scope.value()}")


def load(scope: Scope) -> None:
    scope.define(f"load i32, ptr {scope.cell(scope.readable())}")


def store(scope: Scope) -> None:
    scope.do(f"store i32 {scope.value()}, ptr {scope.cell(scope.writable(), write=True)}")


def update(scope: Scope, cells: Cells | None = None, value: str | None = None) -> None:
    """The old value stays in use, and doing it twice or out of order shows."""
    cell = scope.cell(cells or scope.writable(), write=True)
    value = value or scope.value()
    scope.define(f"load i32, ptr {cell}")
    tripled = scope.let(f"mul i32 {scope.values[-1]}, 3")
    scope.do(f"store i32 {scope.let(f'add i32 {tripled}, {value}')}, ptr {cell}")


def digest(scope: Scope) -> str:
    """One value that depends on the latest ones and on the latest memory."""
    with scope.part():
        load(scope)
    latest = scope.values[-4:]
    with scope.part():
        total = latest[0]
        for value in latest[1:]:
            total = scope.let(f"add i32 {total}, {value}")
        scope.values.append(total)
    return latest[-1] if scope.values[-1] == "1" else scope.values[-1]


def atomic(scope: Scope) -> None:
    random, cell = scope.unit.random, scope.cell(scope.writable(), write=True)
    ordering = random.choice(("monotonic", "seq_cst"))
    does = Does.SYNC if ordering == "seq_cst" else Does.NOTHING
    match random.randrange(5):
        case 0:
            operands = f"ptr {cell}, i32 {scope.value()}, i32 {scope.value()}"
            pair = scope.let(f"cmpxchg {operands} {ordering} monotonic", does)
            scope.define(f"extractvalue {{ i32, i1 }} {pair}, 0")
        case 1:
            scope.do("fence seq_cst", Does.SYNC | _HIDDEN)
            scope.define(f"load atomic i32, ptr {cell} {ordering}, align 4")
        case _:
            operation = random.choice(("add", "xchg"))
            scope.define(f"atomicrmw {operation} ptr {cell}, i32 {scope.value()} {ordering}", does)


def count(scope: Scope) -> None:
    """Any thread may add to the counter, and only sequential code looks at it."""
    counter = scope.unit.shape.address("counter")
    old = scope.let(f"atomicrmw add ptr {counter}, i32 {scope.value()} monotonic", _HIDDEN)
    if scope.is_sequential:
        scope.values.append(old)


def volatile(scope: Scope) -> None:
    counter = scope.unit.shape.address("counter")
    scope.define(f"load volatile i32, ptr {counter}", Does.SYNC | _HIDDEN)


def fill_or_copy(scope: Scope) -> None:
    target, source = scope.writable(), scope.readable()
    to = scope.use(target, write=True)
    if scope.unit.chance(0.25):
        byte = scope.let(f"trunc i32 {scope.value()} to i8")
        scope.do(f"call void @llvm.memset.p0.i64(ptr {to}, i8 {byte}, i64 {CELL}, i1 false)")
    elif scope.unit.chance(0.4):
        _copy(scope, "memmove", scope.offset(to, 1), to, target.length - 1)
    else:
        name = "memmove" if target.overlaps(source) else "memcpy"
        _copy(scope, name, to, scope.use(source), min(target.length, source.length))


def _copy(scope: Scope, name: str, to: str, source: str, cells: int) -> None:
    operands = f"ptr {to}, ptr {source}, i64 {cells * CELL}, i1 false"
    scope.do(f"call void @llvm.{name}.p0.p0.i64({operands})")


def assign_array(scope: Scope) -> None:
    """As flang does it, from a scalar or from an array that may overlap."""
    target, source = scope.writable(), scope.readable()
    to, count = scope.use(target, write=True), min(target.length, source.length)
    if count > 1 and scope.unit.chance(0.4):
        data, to, count = to, scope.offset(to, 1), target.length - 1
    else:
        data = scope.use(source)
    given = _descriptor(scope, data, count if scope.unit.chance(0.7) else None)
    operands = f"ptr {_descriptor(scope, to, count)}, ptr {given}, ptr null, i32 0"
    scope.do(f"call void @_FortranAAssign({operands})", Does.ANYTHING)


def _descriptor(scope: Scope, data: str, count: int | None) -> str:
    types = "ptr, i64, i32, i8, i8, i8, i8"
    fields = f"ptr undef, i64 {CELL}, i32 0, i8 {int(count is not None)}, i8 9, i8 0, i8 0"
    if count is not None:
        types += ", [3 x i64]"
        fields += f", [3 x i64] [i64 1, i64 {count}, i64 {CELL}]"
    slot = scope.alloca(f"{{ {types} }}")
    value = scope.let(f"insertvalue {{ {types} }} {{ {fields} }}, ptr {data}, 0")
    scope.do(f"store {{ {types} }} {value}, ptr {slot}")
    return slot


# New pointers


def _add_variable(scope: Scope, name: str, count: int, root: str, *, is_private: bool) -> None:
    _copy(scope, "memcpy", name, scope.unit.table.name, count)
    scope.memory.append(Cells(name, count, frozenset([root]), may_be_private=is_private))
    with scope.part():
        scope.do(f"store i32 {scope.value()}, ptr {name}")


def private_variable(scope: Scope) -> None:
    count = scope.unit.random.choice((2, LARGEST))
    name = scope.alloca(f"[{count} x i32]")
    _add_variable(scope, name, count, name, is_private=True)


def globalized_variable(scope: Scope) -> None:
    """The runtime aligns it to 16 bytes, whatever the call says."""
    unit = scope.unit
    count, align = unit.random.choice((2, LARGEST)), unit.random.choice((4, 16))
    unused = unit.random.choice(_LARGE_SIZES) * unit.chance(0.5, "large_variables")
    size = f"i64 {count * CELL + unused}"
    does = Does.ALLOCATE | Does.RUNTIME | _HIDDEN
    name = scope.let(f"call align {align} ptr @__kmpc_alloc_shared({size})", does)
    scope.cleanup.append(f"call void @__kmpc_free_shared(ptr {name}, {size})")
    if unit.chance(0.6, "bit_fields"):
        with scope.part():
            _set_bit_field(scope, name)
    _add_variable(scope, name, count, name, is_private=False)


def _set_bit_field(scope: Scope, word: str) -> None:
    """Write the low byte of a word that was never set, and read it back."""
    kept = scope.let(f"and i32 {scope.let(f'load i32, ptr {word}, align 16')}, -256")
    field = scope.let(f"and i32 {scope.value()}, 255")
    scope.do(f"store i32 {scope.let(f'or i32 {kept}, {field}')}, ptr {word}")
    scope.define(f"and i32 {scope.let(f'load i32, ptr {word}')}, 255")


def heap_variable(scope: Scope) -> None:
    name = scope.let(f"call ptr @malloc(i64 {LARGEST * CELL})", Does.ALLOCATE | _HIDDEN)
    scope.cleanup.append(f"call void @free(ptr {name})")
    _add_variable(scope, name, LARGEST, name, is_private=False)


def allocated_variable(scope: Scope) -> None:
    does = Does.ALLOCATE | Does.RUNTIME | Does.SYNC | _HIDDEN
    name = scope.let(f"call ptr @omp_alloc(i64 {LARGEST * CELL}, i64 1)", does)
    scope.cleanup.append(f"call void @omp_free(ptr {name}, i64 1)")
    _add_variable(scope, name, LARGEST, name, is_private=False)


def team_variable(scope: Scope) -> None:
    unit, name = scope.unit, scope.unit.fresh("team")
    rest = f"global [{LARGEST} x i32] undef, align 4"
    unit.symbols[name] = unit.shape.variable(name, "internal", rest, 3)
    _add_variable(scope, unit.shape.address(name, 3), LARGEST, f"@{name}", is_private=False)


def _either(name: str, first: Cells, second: Cells) -> Cells:
    return Cells(
        name,
        min(first.length, second.length),
        first.roots | second.roots,
        first.is_writable and second.is_writable,
        first.may_be_private or second.may_be_private,
    )


def either_pointer(scope: Scope) -> None:
    first, second = scope.writable(), scope.readable()
    name = scope.let(f"select i1 {scope.condition()}, ptr {first.name}, ptr {second.name}")
    scope.memory.append(_either(name, first, second))


def pointer_through_memory(scope: Scope) -> None:
    unit, cells = scope.unit, scope.writable()
    if scope.is_sequential and unit.chance(0.2 if cells.may_be_private else 0.5):
        slot, does = unit.shape.address("pointer"), Does.KEEP | _HIDDEN
    else:
        slot, does = scope.alloca("ptr"), Does.NOTHING
    scope.do(f"store ptr {cells.name}, ptr {slot}", does)
    if unit.chance(0.3):
        other = scope.writable()
        with scope.part(), scope.only_if(scope.condition()):
            scope.do(f"store ptr {other.name}, ptr {slot}")
        cells = _either("", cells, other)
    if unit.chance(0.6 if cells.may_be_private else 0.3):
        slot, source = scope.alloca("ptr"), slot
        if unit.chance(0.5):
            _copy(scope, "memcpy", slot, source, 2)
        else:
            for half in range(2):
                number = unit.fresh("%half")
                scope.do(f"{number} = load i32, ptr {scope.offset(source, half)}", Does.KEEP)
                scope.do(f"store i32 {number}, ptr {scope.offset(slot, half)}", Does.GLOBAL)
    if unit.chance(0.15):
        number = scope.let(f"load i64, ptr {slot}", Does.KEEP)
        name = scope.let(f"inttoptr i64 {number} to ptr", Does.GLOBAL)
    else:
        name = scope.let(f"load ptr, ptr {slot}")
    scope.memory.append(cells._replace(name=name))
    if unit.chance(0.5):
        with scope.part():
            update(scope, scope.memory[-1])


# Questions whose answers are the same in either mode


def ask_runtime(scope: Scope) -> None:
    def widened(type: str, call: str) -> str:
        return scope.let(f"zext {type} {scope.let(f'call {type} {call}', _ASKS)} to i32")

    outside = ["omp_get_thread_num", "omp_get_num_threads", "omp_in_parallel"]
    questions = ["level", "mode", "size", "omp_get_level", "omp_get_team_num"]
    match scope.unit.random.choice(questions + outside * scope.is_sequential):
        case "level":
            scope.values.append(widened("i16", "@__kmpc_parallel_level(ptr null, i32 0)"))
        case "mode":
            told = widened("i8", "@__kmpc_is_spmd_exec_mode()")
            scope.define(f"sub i32 {told}, {widened('i8', '@outside.is_spmd()')}")
        case "size":
            told = scope.let("call i32 @__kmpc_get_hardware_num_threads_in_block()", _ASKS)
            scope.define(f"sub i32 {told}, {scope.let('call i32 @outside.block_size()')}")
        case name:
            scope.define(f"call i32 @{name}()", _ASKS)


def ask_lane(scope: Scope) -> None:
    """Zero in the main thread of either mode, but not in its neighbour."""
    thread = scope.let(scope.unit.shape.thread_id, Does.NEED_ONE_THREAD)
    scope.define(f"and i32 {thread}, 1")


def branch_on_mode(scope: Scope) -> None:
    """Like a linked runtime, this reads the mode that the pass is about to change."""
    assert scope.kernel is not None
    shape = scope.unit.shape
    field = shape.address(shape.mode_name(scope.kernel))
    if shape.version > 16:
        field = scope.let(f"getelementptr inbounds i8, ptr {field}, i64 2")
    _store_either_way(scope, scope.let(f"load i8, ptr {field}"))


def branch_on_choice(scope: Scope) -> None:
    """Each thread that runs a `freeze` may get another value."""
    choice = scope.let("freeze i8 undef", Does.NEED_ONE_THREAD)
    _store_either_way(scope, scope.let(f"and i8 {choice}, 1"))


def _store_either_way(scope: Scope, byte: str) -> None:
    """Branch on a byte, and do the same on both sides."""
    cell, value = scope.cell(scope.writable(), write=True), scope.value()
    for predicate in ("eq", "ne"):
        with scope.only_if(scope.let(f"icmp {predicate} i8 {byte}, 1")):
            scope.do(f"store i32 {value}, ptr {cell}")


# Calls


def call_outside(scope: Scope) -> None:
    match scope.unit.random.choice(["peek", "amenable", "bump", *["report"] * scope.is_sequential]):
        case "report":
            scope.define(f"call i32 @outside.report(i32 {scope.value()})", Does.SYNC | _HIDDEN)
        case name:
            cells = scope.writable() if name == "bump" else scope.readable()
            operands = f"ptr {scope.cell(cells, write=name == 'bump')}, i32 {scope.value()}"
            scope.define(f"call i32 @outside.{name}({operands})")


def call_unknown(scope: Scope) -> None:
    operands = f"ptr {scope.cell(scope.writable(), write=True)}, i32 {scope.value()}"
    scope.define(f"call i32 @outside.unknown({operands})", Does.ANYTHING)


def operands_for(scope: Scope, callees: Sequence[Helper]) -> str | None:
    """The two pointers, if this scope has memory that suits all these callees."""
    fitting = [
        cells
        for cells in scope.memory
        if all(cells.length >= h.length and not (h.lends and cells.may_be_private) for h in callees)
    ]
    if not (writable := [each for each in fitting if each.is_writable]):
        return None
    own = scope.recent(writable)
    read = scope.recent([scope.unit.table, *(each for each in fitting if not each.overlaps(own))])
    return f"ptr {scope.use(own)}, ptr {scope.use(read)}"


def call_helper(scope: Scope) -> None:
    unit = scope.unit
    allowed = [
        helper
        for helper in unit.helpers
        if (scope.is_sequential or not helper.is_sequential)
        and (scope.may_fork or not helper.does & Does.REGION)
        and scope.body.cost + scope.repeats * helper.cost < _BUDGET
    ]
    if not allowed:
        return update(scope)
    callees = unit.random.choices(allowed, k=2 if unit.chance(0.4, "function_pointers") else 1)
    if (pointers := operands_for(scope, callees)) is None:
        return update(scope)
    for helper in callees:
        scope.body.does |= helper.does & ~Does.RECURSE
    scope.body.cost += scope.repeats * max(helper.cost for helper in callees)
    operands, callee = f"{pointers}, i32 {scope.value()}", _callee(scope, callees)
    if unit.chance(0.3, "unknown_calls"):
        return scope.define(f"call i32 @outside.apply(ptr {callee}, {operands})", Does.ANYTHING)
    return scope.define(f"call i32 {callee}({operands})")


def _callee(scope: Scope, callees: Sequence[Helper]) -> str:
    unit, pointers = scope.unit, [f"ptr @{helper.name}" for helper in callees]
    if len(callees) == 1:
        return f"@{callees[0].name}"
    if unit.chance(0.3):
        table = unit.fresh("callees")
        rest = f"constant [2 x ptr] [{', '.join(pointers)}]"
        unit.symbols[table] = unit.shape.variable(table, "internal", rest)
        index = scope.let(f"and i32 {scope.value()}, 1")
        slot = scope.let(f"getelementptr ptr, ptr {unit.shape.address(table)}, i32 {index}")
        return scope.let(f"load ptr, ptr {slot}")
    chosen = scope.let(f"select i1 {scope.condition()}, {', '.join(pointers)}")
    if scope.is_sequential and unit.chance(0.4):
        slot = unit.shape.address("callback")
        scope.do(f"store ptr {chosen}, ptr {slot}", _HIDDEN)
        return scope.let(f"load ptr, ptr {slot}")
    return chosen
