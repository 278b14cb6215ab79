import pytest

from tests.amdgpu.implicit.modules import OBTAIN, SLOTS, P, function, kernel, load, marked, needs

PRIVATE = "ptr addrspace(5)"
HOSTCALL = {"hostcall-ptr"}
GETTER = (
    f"define {P} @get() {{\n{OBTAIN}\n%on = getelementptr i8, {P} %args, i64 8\nret {P} %on\n}}\n"
)


def slots(*lines, others="", parameters="", **settings):
    found = needs(marked(others + kernel(OBTAIN, *lines, parameters=parameters), **settings))
    assert "implicitarg-ptr" in found
    return found & SLOTS


@pytest.mark.parametrize(
    ("offset", "in_v4", "in_v5"),
    [
        (24, HOSTCALL, set()),
        (32, {"default-queue"}, set()),
        (40, {"completion-action"}, set()),
        (48, {"multigrid-sync-arg"}, set()),
        (80, set(), HOSTCALL),
        (88, set(), {"multigrid-sync-arg"}),
        (96, set(), {"heap-ptr"}),
        (104, set(), {"default-queue"}),
        (112, set(), {"completion-action"}),
        (200, set(), {"queue-ptr"}),
    ],
)
def test_each_slot(offset, in_v4, in_v5):
    assert slots(load(offset), version=400) == in_v4
    assert slots(load(offset), version=500) == slots(load(offset), version=600) == in_v5


@pytest.mark.parametrize(
    ("offset", "type", "touched"),
    [
        (72, "i64", False),
        (73, "i64", True),
        (79, "i8", False),
        (87, "i8", True),
        (-8, "i64", False),
    ],
)
def test_any_overlap_counts(offset, type, touched):
    assert slots(load(offset, type)) == (HOSTCALL if touched else set())


@pytest.mark.parametrize(("size", "touched"), [("80", set()), ("88", HOSTCALL), ("%n", SLOTS)])
def test_a_copy_touches_its_length(size, touched):
    copy = f"call void @llvm.memcpy.p0.p4.i64(ptr %to, {P} %args, i64 {size}, i1 false)"
    assert slots(copy, parameters="ptr %to, i64 %n") == touched


@pytest.mark.parametrize(
    ("index", "touched"),
    [
        ("select i1 %c, i64 3, i64 10", HOSTCALL),
        ("and i64 %n, 7", set()),
        ("urem i64 %n, 11", HOSTCALL),
        ("add i64 %n, 1", SLOTS),
    ],
)
def test_an_index_counts_with_its_range(index, touched):
    lines = [f"%i = {index}", f"%at = getelementptr i64, {P} %args, i64 %i", f"load i64, {P} %at"]
    assert slots(*lines, parameters="i1 %c, i64 %n") == touched


@pytest.mark.parametrize(
    "line",
    [
        f"ptrtoint {P} %args to i64",
        f"store {P} %args, ptr %out",
        f'call void asm sideeffect "", "s"({P} %args)',
        f"call void @foreign({P} %args)",
    ],
)
def test_a_lost_pointer_touches_every_slot(line):
    promises = " ".join(f'"amdgpu-no-{name}"' for name in sorted(SLOTS))
    others = f"declare void @foreign({P}) {promises}\n"
    assert slots(line, others=others, parameters="ptr %out") == SLOTS


def test_the_pointer_is_followed_through_the_stack_into_a_callee():
    others = function(
        f"%held = load {P}, {PRIVATE} %box", load(80, pointer="%held"), parameters=f"{PRIVATE} %box"
    )
    lines = [f"%box = alloca {P}, addrspace(5)", f"store {P} %args, {PRIVATE} %box"]
    assert slots(*lines, f"call void @f({PRIVATE} %box)", others=others) == HOSTCALL


def test_a_callee_that_is_memory_none_still_reads_constant_memory():
    inner = function(load(80), parameters=f"{P} %args", attributes="memory(none)", name="inner")
    outer = function(load(12), f"call void @inner({P} %args)", parameters=f"{P} %args")
    assert slots(f"call void @f({P} %args) memory(none)", others=inner + outer) == HOSTCALL


def test_each_caller_of_a_getter_needs_only_what_it_reads():
    get = f"%got = call {P} @get()"
    text = (
        GETTER
        + kernel(get, load(72, pointer="%got"))
        + kernel(get, load(4, pointer="%got"), name="quiet")
    )
    module = marked(text)
    assert (needs(module) & SLOTS, needs(module, "quiet") & SLOTS) == (HOSTCALL, set())
    # Code that is linked later would believe a mark on the getter.
    assert needs(module, "get") >= SLOTS


def test_a_getter_that_is_called_with_another_type_loses_the_pointer():
    assert needs(marked(GETTER + kernel("%got = call i64 @get()"))) >= SLOTS


def test_the_explicit_arguments_lead_on_to_the_implicit_ones():
    def needed(offset):
        segment = f"%args = call {P} @llvm.amdgcn.kernarg.segment.ptr()"
        return needs(marked(kernel(segment, load(offset), parameters="i64 %a, i8 %b")))

    assert needed(8) == set()
    assert needed(16) == {"implicitarg-ptr"}
    assert needed(96) == {"implicitarg-ptr", "hostcall-ptr"}


@pytest.mark.parametrize("by_branch", [False, True])
def test_a_constant_that_names_the_version_is_folded(by_branch):
    others = "@abi = internal addrspace(4) constant i32 400\n"
    lines = [f"%abi = load i32, {P} @abi", "%is_old = icmp slt i32 %abi, 500"]
    if by_branch:
        lines += [
            "br i1 %is_old, label %old, label %new",
            "new:",
            load(48),
            "ret void",
            "old:",
            load(24),
        ]
    else:
        lines += [
            "%i = select i1 %is_old, i64 3, i64 6",
            f"%at = getelementptr i64, {P} %args, i64 %i",
        ]
        lines += [f"load i64, {P} %at"]
    assert slots(*lines, others=others, version=400) == HOSTCALL
