"""Flat accesses and invariant loads, judged by runs and by what llc makes of them."""

import pytest

from attributor import ir, parse_module, run_passes
from attributor.attributes import address_spaces, invariant_memory
from attributor.attributes.contents import invariant_memory as rule
from attributor.testing import CheckFailed, check_attribute, check_pass
from attributor.testing.strategies import generate_kernels

AMD, NVIDIA = "amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"
KERNELS = [generate_kernels(seed) for seed in range(12)]
GLOBAL, SHARED, CONSTANT, TABLE = (
    f"addrspacecast (ptr addrspace({space}) @{name} to ptr)"
    for space, name in [(1, "global"), (3, "shared"), (4, "constant"), (1, "table")]
)
LOAD, STORE = "%v = load i32, ptr %p", "store i32 %n, ptr %p"
UPDATE = "%v = atomicrmw add ptr %p, i32 %n monotonic"


def refined(access, *passed, triple=AMD, given="ptr %given", before="", marks="", **reading):
    """The module after the pass, in which a kernel passes some pointers to an access in @f."""
    convention = "amdgpu_kernel" if triple == AMD else "ptx_kernel"
    calls = "".join(
        f"%r{n} = call i32 @f(ptr {each}, i32 %n)\nstore volatile i32 %r{n}, ptr addrspace(1) @global\n"
        for n, each in enumerate(passed)
    )
    text = f"""target triple = "{triple}"
@global = addrspace(1) global i32 0
@shared = addrspace(3) global i32 poison
@constant = addrspace(4) externally_initialized global i32 0
@table = external addrspace(1) constant i32
define internal i32 @f(ptr %p, i32 %n) noinline {marks} {{
{access}
ret i32 {"%v" if "%v" in access else "%n"}
}}
define {convention} void @k({given}, i32 %n, i1 %c) {{
{before}
{calls}ret void
}}
"""
    module = parse_module(text, **reading)
    only = {"attributor-seed-allow-list": ["AAAddressSpace", "AAInvariantLoadPointer"]}
    run_passes(module, "attributor,verify", options=only)
    return module


def shown(module):
    """The space of the access in @f, the bounds of those that it excludes, and its invariance."""
    (access,) = (e for e in module.function("f").instructions() if isinstance(e, ir.MemoryAccess))
    node = access.metadata.get("noalias.addrspace")
    excluded = [each.value for each in node.operands] if node else []
    return access.pointer.type.address_space, excluded, "invariant.load" in access.metadata


STACK = "%slot = alloca i32, addrspace(5)\n%stack = addrspacecast ptr addrspace(5) %slot to ptr"


@pytest.mark.parametrize(
    ("access", "passed", "space", "excluded"),
    [
        (LOAD, [GLOBAL, "%given"], 1, []),
        (STORE, [SHARED, "null"], 3, []),
        (STORE, ["%stack"], 5, []),
        (UPDATE, [SHARED], 3, []),
        (LOAD, [CONSTANT], 4, []),
        (LOAD, [CONSTANT, GLOBAL], 1, []),
        (UPDATE, [SHARED, GLOBAL], 0, [5, 6]),
        (LOAD, [SHARED, "%stack"], 0, [1, 2, 4, 5]),
        (UPDATE, ["%stack"], 0, [1, 2, 3, 5]),
        (STORE, [CONSTANT], 0, [3, 4, 5, 6]),
        ("%v = load volatile i32, ptr %p", [GLOBAL], 0, [3, 4, 5, 6]),
        (LOAD, [SHARED, GLOBAL, "%stack"], 0, []),
        (LOAD, [GLOBAL, "inttoptr (i64 8 to ptr)"], 0, []),
    ],
)
def test_an_access_learns_the_spaces_of_all_callers(llvm, access, passed, space, excluded):
    module = refined(access, *passed, before=STACK)
    assert shown(module) == (space, excluded, False)
    assembly = llvm.run("llc-22", "-mcpu=gfx90a", stdin=module.text())
    assert ("\tflat_" in assembly) == (space == 0)


def test_what_keeps_an_access_flat():
    assert shown(refined(STORE, SHARED, marks="optnone")) == (0, [], False)
    assert shown(refined(STORE, SHARED, "null", marks="null_pointer_is_valid")) == (0, [], False)
    assert shown(refined(UPDATE, SHARED, GLOBAL, llvm_version=19)) == (0, [], False)
    assert shown(refined(LOAD, CONSTANT, GLOBAL, triple=NVIDIA)) == (0, [3, 4, 5, 6], False)
    assert shown(refined(LOAD, SHARED, triple="x86_64-linux-gnu")) == (0, [], False)
    copied = refined(LOAD, "%given", given="ptr byval(i32) %given", triple=NVIDIA)
    assert shown(copied) == (0, [], False)


def test_a_pointer_in_a_kernels_argument_is_global():
    given, before = "ptr addrspace(4) byref(ptr) %given", "%in = load ptr, ptr addrspace(4) %given"
    assert shown(refined(STORE, "%in", given=given, before=before))[0] == 1
    assert shown(refined(STORE, "%in", before="%in = load ptr, ptr %given"))[0] == 0


@pytest.mark.parametrize(
    ("given", "before", "passed", "is_invariant"),
    [
        ("noalias", "", ["%given", TABLE], True),
        ("noalias", "", ["%given", GLOBAL], False),
        ("readonly", "", ["%given"], False),
        ("noalias", "store i32 %n, ptr %given", ["%given"], False),
    ],
)
def test_only_what_no_thread_writes_is_invariant(llvm, given, before, passed, is_invariant):
    module = refined(LOAD, *passed, given=f"ptr {given} %given", before=before, triple=NVIDIA)
    assert shown(module) == (1, [], is_invariant)
    assembly = llvm.run("llc-22", "-mcpu=sm_90", stdin=module.text())
    assert ("ld.global.nc" in assembly) == is_invariant


def test_a_noalias_argument_of_a_function_may_change_between_calls():
    module = parse_module(f"""target triple = "{AMD}"
define i32 @f(ptr addrspace(1) noalias readonly %p) {{
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}}""")
    run_passes(module, "attributor")
    assert shown(module) == (1, [], False)


def test_a_pointer_from_another_launch_is_not_invariant():
    module = parse_module(f"""target triple = "{AMD}"
@kept = internal addrspace(1) global ptr null
define amdgpu_kernel void @keep(ptr noalias readonly %p) {{
  store ptr %p, ptr addrspace(1) @kept
  ret void
}}
define amdgpu_kernel void @use(ptr %out) {{
  %p = load ptr, ptr addrspace(1) @kept
  store i32 1, ptr %out
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}}""")
    run_passes(module, "attributor")
    assert "load i32, ptr addrspace(1)" in module.text()
    assert "invariant" not in module.text()


@pytest.mark.parametrize("name", ["attributor", "amdgpu-attributor"])
def test_generated_kernels_compute_the_same(llvm, name):
    assert check_pass(name, modules=KERNELS, count=len(KERNELS))["compared runs"] == 36
    for example in KERNELS[:3]:
        run_passes(module := example.module(), name)
        llvm.verify(module.text())


@pytest.mark.parametrize("attribute", [address_spaces, invariant_memory], ids=lambda a: a.name)
def test_the_attributes_hold_of_runs(attribute):
    assert check_attribute(attribute, count=10)["claims reached"] > 20


def test_the_check_finds_a_rule_that_forgets_writes(monkeypatch):
    monkeypatch.setattr(rule.argument_flags, "readonly", rule.argument_flags.nofree_argument)
    with pytest.raises(CheckFailed, match="invariant_memory"):
        check_attribute(invariant_memory, modules=map(generate_kernels, range(60)))
