"""The model of the device runtime: what it computes, and what it refuses."""

import re

import pytest

from attributor import parse_module
from attributor.errors import AttributorError
from attributor.interpreter import Buffer
from openmp_opt.testing import launch

GENERIC, SPMD = 1, 2
SPMD_BARRIER = "call void @__kmpc_barrier_simple_spmd(ptr null, i32 0)"
WORKER_BARRIER = "call void @__kmpc_barrier_simple_generic(ptr null, i32 0)"
# Counts its runs in out[0], and leaves the size of its team in out[1].
COUNT = """
  atomicrmw add ptr %out, i32 1 monotonic
  %size = call i32 @omp_get_num_threads()
  %second = getelementptr i32, ptr %out, i32 1
  store atomic i32 %size, ptr %second monotonic, align 4
"""
CUSTOM_LOOP = f"""
  %is.worker = icmp slt i32 %thread, 4
  br i1 %is.worker, label %wait, label %exit
wait:
  {WORKER_BARRIER}
  %is.active = call i1 @__kmpc_kernel_parallel(ptr %slot)
  %work = load ptr, ptr %slot
  %is.over = icmp eq ptr %work, null
  br i1 %is.over, label %exit, label %awake
awake:
  br i1 %is.active, label %run, label %done
run:
  call void @wrapper(i16 0, i32 %thread)
  call void @__kmpc_kernel_end_parallel()
  br label %done
done:
  {WORKER_BARRIER}
  br label %wait
"""


def fork(condition=1, size=-1, wrapper="@wrapper", body="@region"):
    return f"call void @__kmpc_parallel_51(ptr null, i32 0, i32 {condition}, i32 {size}, i32 -1, ptr {body}, ptr {wrapper}, ptr %slot, i64 1)\n"


def kernel(code, mode=GENERIC, *, region=COUNT, loop=None, may_nest=1, more=""):
    """With `loop`, the kernel has that code for its workers and not the runtime's."""
    config = f"{{ i8 {int(mode == GENERIC and loop is None)}, i8 {may_nest}, i8 {mode} }}"
    return f"""
@k_kernel_environment = constant {{ {{ i8, i8, i8 }} }} {{ {{ i8, i8, i8 }} {config} }}
@id = constant i8 0

define void @k(ptr %out) {{
  %slot = alloca ptr
  %local = alloca i64
  store ptr %out, ptr %slot
  %thread = call i32 @__kmpc_target_init(ptr @k_kernel_environment, ptr null)
  %is.user = icmp eq i32 %thread, -1
  br i1 %is.user, label %user, label %worker
user:
  %hardware = call i32 @__kmpc_get_hardware_thread_id_in_block()
  %is.first = icmp eq i32 %hardware, 0
  {code}
  call void @__kmpc_target_deinit()
  ret void
worker:
  {loop or "br label %exit"}
exit:
  ret void
}}

define void @region(ptr %thread, ptr %bound, ptr %out) {{
  %slot = alloca ptr
  store ptr %out, ptr %slot
  {region}
  ret void
}}

define void @inner(ptr %thread, ptr %bound, ptr %out) {{
  {COUNT}
  ret void
}}

define void @wrapper(i16 %level, i32 %thread) {{
  %slot = alloca ptr
  call void @__kmpc_get_shared_variables(ptr %slot)
  %array = load ptr, ptr %slot
  %out = load ptr, ptr %array
  call void @region(ptr null, ptr null, ptr %out)
  ret void
}}

{more}
declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_target_deinit()
declare void @__kmpc_parallel_51(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64)
declare void @__kmpc_get_shared_variables(ptr)
declare i1 @__kmpc_kernel_parallel(ptr)
declare void @__kmpc_kernel_end_parallel()
declare void @__kmpc_barrier(ptr, i32)
declare void @__kmpc_barrier_simple_spmd(ptr, i32)
declare void @__kmpc_barrier_simple_generic(ptr, i32)
declare i32 @__kmpc_get_hardware_thread_id_in_block()
declare ptr @__kmpc_alloc_shared(i64)
declare void @__kmpc_free_shared(ptr, i64)
declare i32 @omp_get_num_threads()
"""


def outcome(text, **options):
    """The two words of `out`, or the rule that was broken. Every order must agree."""
    module = parse_module(text)
    runs = [launch(module, "k", [Buffer(bytes(8))], seed=seed, **options) for seed in range(3)]
    (only,) = {run.fault.rule if run.fault else run.buffers[0][::4] for run in runs}
    return only


@pytest.mark.parametrize(("warp", "warps", "main"), [(2, 2, 4), (4, 1, 4), (2, 3, 6)])
def test_the_main_thread_is_the_first_of_an_extra_warp(warp, warps, main):
    text = kernel("store i32 %hardware, ptr %out")
    assert outcome(text, warp=warp, warps=warps) == (main, 0)


@pytest.mark.parametrize("loop", [None, CUSTOM_LOOP], ids=["runtime's loop", "custom loop"])
@pytest.mark.parametrize(("wanted", "size"), [(-1, 4), (1, 1), (2, 2), (3, 2), (9, 4)])
def test_a_generic_team_is_whole_warps_or_the_main_thread(wanted, size, loop):
    assert outcome(kernel(fork(size=wanted) * 2, loop=loop)) == (2 * size, size)


@pytest.mark.parametrize(("wanted", "size"), [(-1, 4), (1, 1), (3, 3), (9, 4)])
def test_an_spmd_team_has_any_size(wanted, size):
    assert outcome(kernel(fork(size=wanted, wrapper="null"), SPMD)) == (size, size)


@pytest.mark.parametrize(("mode", "runs"), [(GENERIC, 1), (SPMD, 4)])
def test_whoever_reaches_a_false_if_clause_runs_the_region_and_all_later_ones(mode, runs):
    assert outcome(kernel(fork(condition=0), mode)) == (runs, 1)
    assert outcome(kernel(fork(condition=0) + fork(), mode)) == (2 * runs, 1)


@pytest.mark.parametrize("mode", [GENERIC, SPMD])
def test_a_nested_region_has_one_thread_and_needs_the_flag(mode):
    nested = fork(body="@inner")
    assert outcome(kernel(fork(), mode, region=nested)) == (4, 1)
    assert outcome(kernel(fork(), mode, region=nested, may_nest=0)) == "nested"


def test_an_id_must_not_be_called():
    assert outcome(kernel(fork(wrapper="@id"), loop=CUSTOM_LOOP)) == (4, 4)
    assert outcome(kernel(fork(wrapper="@id"))) == "callee"


@pytest.mark.parametrize(
    "text", [kernel(fork(), loop="br label %exit"), kernel(fork(wrapper="null"))]
)
def test_a_region_needs_its_workers(text):
    assert outcome(text) == "lost-region"


def test_the_main_threads_warp_mates_must_not_wait():
    assert outcome(kernel(fork(), loop=CUSTOM_LOOP.replace("%thread, 4", "%thread, 6"))) == (
        "warp-mate"
    )


def test_a_worker_cannot_use_the_main_threads_stack():
    lend = "store i64 0, ptr %local\n  store ptr %local, ptr %slot\n"
    assert outcome(kernel(lend + fork())) == "private"
    assert outcome(kernel(lend + fork(), SPMD)) == (0, 0)


def test_shared_allocations_form_a_stack():
    def freed(*names):
        made = [f"%{name} = call ptr @__kmpc_alloc_shared(i64 4)" for name in "ab"]
        frees = [f"call void @__kmpc_free_shared(ptr %{name}, i64 4)" for name in names]
        return outcome(kernel("\n".join(made + frees)))

    assert [freed(*"ba"), freed(*"ab"), freed("b")] == [(0, 0), "shared-stack", "shared-stack"]


def branches(first, others, after=""):
    return kernel(
        f"br i1 %is.first, label %first, label %others\nfirst:\n{first}\nbr label %join\n"
        f"others:\n{others}\nbr label %join\njoin:\n{after}",
        SPMD,
    )


def test_a_guard_needs_its_barrier():
    write, read = "store i32 7, ptr %out", "\nload i32, ptr %out"
    assert outcome(branches(write, "", SPMD_BARRIER + read)) == (7, 0)
    assert outcome(branches(write, "", read)) == "race"


@pytest.mark.parametrize("others", [SPMD_BARRIER, ""], ids=["elsewhere", "gone"])
def test_all_threads_must_be_at_the_same_aligned_barrier(others):
    assert outcome(branches(SPMD_BARRIER, others)) == "deadlock"


def test_a_barrier_in_a_region_is_for_the_whole_block_in_spmd_mode():
    region = COUNT + "call void @__kmpc_barrier(ptr null, i32 0)"
    assert outcome(kernel(fork(size=2), region=region)) == (2, 2)
    assert outcome(kernel(fork(size=2), SPMD, region=region)) == "deadlock"


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("convergent", (0, 0)),
        ("", "convergent"),
        ("convergent nosync", "nosync"),
        ("convergent memory(argmem: readwrite)", "memory"),
    ],
)
def test_a_barrier_outdates_attributes(attributes, expected):
    helper = f"define void @helper() {attributes} {{\n  {SPMD_BARRIER}\n  ret void\n}}"
    assert outcome(kernel("call void @helper()", SPMD, more=helper)) == expected


def test_the_host_and_the_runtime_must_agree_on_the_mode():
    text = """
@k_exec_mode = constant i8 3
define void @k(ptr %out) {
  call i32 @__kmpc_target_init(ptr null, i8 MODE, i1 false)
  ret void
}
declare i32 @__kmpc_target_init(ptr, i8, i1)
"""
    assert [outcome(text.replace("MODE", mode)) for mode in "21"] == [(0, 0), "mode"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("region", {}, "@region is no OpenMP kernel"),
        ("k", {"warp": 3}, "power of two"),
        ("k", {"warps": 0}, "a warp or more"),
    ],
)
def test_a_bad_launch(name, options, message):
    with pytest.raises(AttributorError, match=message):
        launch(parse_module(kernel("")), name, [None], **options)


@pytest.mark.parametrize("name", ["thread_queries", "false_if_clause", "region_after_nested"])
def test_the_real_runtime_gives_the_same(name, compiled, host):
    text, out = compiled(name), bytes(1024)
    module = parse_module(text)
    for each in re.findall(r"(?m)^@(\w+)_kernel_environment =", text):
        run = launch(module, each, [Buffer(256), Buffer(out)], warp=32, warps=1)
        assert run.outcome == "returned"
        out = bytes(run.buffers[1])
    words = enumerate(memoryview(out).cast("i"))
    assert [f"{index}={word}" for index, word in words if word] == host.run(text)
