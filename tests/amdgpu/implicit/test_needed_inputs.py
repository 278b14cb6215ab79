import pytest

from amdgpu.implicit import hidden_arguments, hostcall, unneeded_inputs
from attributor import solve
from attributor.engine import VirtualUse
from attributor.ir import IRError, parse_module
from attributor.passes import run_passes
from tests.amdgpu.implicit.modules import (
    EVERYTHING,
    HEADER,
    OBTAIN,
    function,
    kernel,
    load,
    marked,
    module_of,
    needs,
)

PRINTS = function(OBTAIN, load(80), name="prints")
HOST = {"implicitarg-ptr", "hostcall-ptr"}
MARKER = '"amdgpu-hostcalls"'
ROW = "call i32 @llvm.amdgcn.workitem.id.y()"


@pytest.mark.parametrize("id", ["workitem", "workgroup", "cluster"])
@pytest.mark.parametrize("axis", "xyz")
def test_an_id_is_needed_by_callers_but_a_kernel_always_has_x(id, axis):
    read, name = f"call i32 @llvm.amdgcn.{id}.id.{axis}()", f"{id}-id-{axis}"
    module = marked(function(read) + kernel("call void @f()") + kernel(read, name="own"))
    assert needs(module) == needs(module, "f") == {name}
    assert needs(module, "own") == (set() if axis == "x" else {name})


TO_FLAT = "addrspacecast ptr addrspace(3) @lds to ptr"
QUEUE, BLOCK = {"queue-ptr"}, {"implicitarg-ptr"}


@pytest.mark.parametrize(
    ("line", "old_v4", "old_v5", "new_v5"),
    [
        ("call ptr addrspace(4) @llvm.amdgcn.queue.ptr()", QUEUE, QUEUE | BLOCK, QUEUE | BLOCK),
        ("call void @llvm.trap()", QUEUE, QUEUE | BLOCK, set()),
        ("call void @llvm.ubsantrap(i8 1)", QUEUE, QUEUE | BLOCK, set()),
        ("call i1 @llvm.amdgcn.is.private(ptr %p)", QUEUE, BLOCK, set()),
        (TO_FLAT, QUEUE, BLOCK, set()),
        ("addrspacecast <2 x ptr addrspace(3)> zeroinitializer to <2 x ptr>", QUEUE, BLOCK, set()),
        (
            "store [1 x ptr] [ptr addrspacecast (ptr addrspace(3) @lds to ptr)], ptr %p",
            QUEUE,
            BLOCK,
            set(),
        ),
        ("atomicrmw add ptr %p, i64 1 monotonic", QUEUE, BLOCK, set()),
        ("cmpxchg ptr %p, ptr null, ptr %p monotonic monotonic", QUEUE, BLOCK, set()),
        (
            "call void @llvm.memmove.p3.p0.i32(ptr addrspace(3) @lds, ptr %p, i32 4096, i1 false)",
            QUEUE,
            BLOCK,
            set(),
        ),
        ("atomicrmw add ptr %p, i32 1 monotonic", set(), set(), set()),
        ("addrspacecast ptr %p to ptr addrspace(3)", set(), set(), set()),
        ('call void asm sideeffect "s_nop 0", ""()', set(), set(), set()),
    ],
)
def test_what_depends_on_the_target_and_version(line, old_v4, old_v5, new_v5):
    text = "@lds = addrspace(3) global i32 poison\n" + kernel(line, parameters="ptr %p")
    assert needs(marked(text, cpu="fiji", version=400)) == old_v4
    assert needs(marked(text, cpu="gfx803", version=500)) == old_v5
    assert needs(marked(text, cpu=None, version=600)) == old_v5
    assert needs(marked(text, cpu="gfx1100", version=500)) == new_v5


def test_lds_outside_a_kernel_may_become_a_trap():
    use = "store i32 0, ptr addrspace(3) @lds"
    text = "@lds = addrspace(3) global i32 poison\n" + function(use, head="") + kernel(use)
    assert needs(marked(text, version=400), "f") == QUEUE
    assert needs(marked(text), "f") == BLOCK
    assert needs(marked(text)) == set()


def test_a_flat_pointer_to_the_stack_needs_flat_scratch():
    text = kernel("%a = alloca i32, addrspace(5)", "addrspacecast ptr addrspace(5) %a to ptr")
    assert needs(marked(text)) == {"flat-scratch-init"}


@pytest.mark.parametrize(
    "line",
    [
        "call void (...) @f(i32 1)",
        "call void @llvm.memmove.p5.p0.i32(ptr addrspace(5) %to, ptr %p, i32 %n, i1 false)",
    ],
)
def test_a_flat_pointer_that_llc_makes_counts(line):
    text = function(parameters="...") + kernel(
        line, parameters="ptr addrspace(5) %to, ptr %p, i32 %n"
    )
    assert needs(marked(text)) == {"flat-scratch-init"}
    assert needs(marked(text, cpu="gfx803")) == {"flat-scratch-init"} | BLOCK


def test_a_sanitizer_needs_the_host():
    assert needs(marked(kernel(attributes="sanitize_address"))) == HOST | {"flat-scratch-init"}


@pytest.mark.parametrize(
    "callee",
    [
        "declare void @f() nocallback",
        function(head="weak"),
        function(head="linkonce_odr"),
        function(attributes="naked"),
        "@f = weak alias void (), ptr @g\n" + function(name="g"),
    ],
)
def test_unseen_code_needs_everything(callee):
    assert needs(marked(callee + "\n" + kernel("call void @f()"))) == EVERYTHING


def test_assembly_that_jumps_is_an_unknown_call():
    assert (
        needs(marked(kernel('call void asm "s_swappc_b64 s[30:31], s[4:5]", ""()'))) == EVERYTHING
    )


def test_an_instrumented_function_needs_what_its_hook_may():
    text = function(attributes='"instrument-function-entry-inlined"="mcount"')
    assert needs(marked(text + kernel("call void @f()"))) == EVERYTHING


def test_a_hook_inherits_no_launch_bounds():
    text = function(name="mcount") + function(
        name="g", head="", attributes='"instrument-function-entry-inlined"="mcount"'
    )
    text += kernel("call void @mcount()", attributes='"amdgpu-flat-work-group-size"="1,64"')
    assert not marked(text).function("mcount").has('"amdgpu-flat-work-group-size"')


@pytest.mark.parametrize(
    "call",
    ["call void @leaf()", "%to = select i1 %c, ptr @leaf, ptr @g\ncall void %to()"],
)
@pytest.mark.parametrize("also_direct", [False, True])
def test_llvms_lowering_finds_the_kernel_number_below_a_pointer(llvm, call, also_direct):
    text = "@lds = internal addrspace(3) global i32 poison\n"
    text += function("store volatile i32 0, ptr addrspace(3) @lds", name="leaf")
    text += function(call, name="middle", parameters="i1 %c") + function(name="g")
    text += function("%c = load volatile i1, ptr addrspace(3) null", "call void @middle(i1 %c)")
    text += kernel("call void @leaf()", name="direct") * also_direct
    text += kernel("%to = select i1 %c, ptr @f, ptr @g", "call void %to()", parameters="i1 %c")
    lower = "-passes=amdgpu-lower-module-lds", "-amdgpu-lower-module-lds-strategy=table"
    lowered = parse_module(llvm.run("opt-22", "-S", *lower, stdin=marked(text).text()))
    assert "@llvm.amdgcn.lds.kernel.id" in str(lowered.function("leaf").entry.instructions[0])
    assert all("lds-kernel-id" in needs(lowered, name) for name in ("k", "f", "middle", "leaf"))


def test_the_mark_that_llvm_leaves_below_a_pointer_goes_without_a_warning():
    text = "@lds = internal addrspace(3) global i32 poison\n@hook = global ptr @f\n"
    mark = '"amdgpu-no-lds-kernel-id"'
    text += function("store volatile i32 0, ptr addrspace(3) @lds", name="leaf", attributes=mark)
    text += function("call void @leaf()", attributes=mark)
    assert "lds-kernel-id" in needs(marked(text), "leaf")


@pytest.mark.parametrize(("system", "expected"), [("amdhsa", set()), ("mesa3d", BLOCK)])
def test_outside_hsa_the_implicit_arguments_are_aligned_to_four(system, expected):
    obtain = "%args = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()"
    text = HEADER.replace("amdhsa", system) + kernel(obtain, load(4, "i32"), parameters="i32 %n")
    run_passes(module := parse_module(text), "amdgpu-attributor")
    assert needs(module) == expected


def test_graphics_code_needs_everything():
    assert needs(marked(function(head="amdgpu_ps")), "f") == EVERYTHING


def test_an_optnone_body_and_a_template_kernel_are_read():
    text = function(ROW, attributes="noinline optnone")
    text += function("call void @f()", name="k", head="linkonce_odr amdgpu_kernel")
    assert needs(marked(text)) == {"workitem-id-y"}


def test_needs_go_round_a_cycle():
    text = function("call void @g()") + function("call void @f()", ROW, name="g")
    assert needs(marked(text + kernel("call void @f()"))) == {"workitem-id-y"}


def test_only_the_targets_of_a_pointer_count():
    text = PRINTS + function(ROW) + function(name="g")
    text += "@table = internal constant [3 x ptr] [ptr @f, ptr @g, ptr @prints]\n"
    text += kernel("%to = select i1 %c, ptr @f, ptr @g", "call void %to()", parameters="i1 %c")
    text += kernel("call void %to()", name="any", parameters="ptr %to")
    assert needs(marked(text)) == {"workitem-id-y"}
    assert needs(marked(text), "any") == EVERYTHING


def test_in_a_closed_world_a_pointer_points_into_the_module():
    text = PRINTS + "@hook = global ptr @prints\n" + function(ROW, head="linkonce_odr")
    text += kernel("call void %to()", parameters="ptr %to") + kernel("call void @f()", name="odr")
    module = marked(text, "amdgpu-attributor<closed-world>")
    assert (needs(module), needs(module, "odr")) == (HOST, {"workitem-id-y"})


def test_marks_speak_for_unseen_code():
    no_host, no_heap, no_queue = (
        f'"amdgpu-no-{name}-ptr"' for name in ("hostcall", "heap", "queue")
    )
    text = f"declare void @f() {no_host}\n" + kernel(
        f"call void @f() {no_heap}", attributes=no_queue
    )
    assert needs(marked(text)) == EVERYTHING - {"hostcall-ptr", "heap-ptr", "queue-ptr"}


@pytest.mark.parametrize("head", ["internal", "weak"])
def test_a_contradicted_mark_is_withdrawn_with_a_warning(head):
    stale = '"amdgpu-no-hostcall-ptr"'
    text = PRINTS + function("call void @prints()", attributes=stale, head=head)
    module = module_of(text + kernel(f"call void @f() {stale}", attributes=stale))
    warnings = run_passes(module, "amdgpu-attributor").warnings
    assert [each.partition(" reaches")[0] for each in warnings] == [
        "@f",
        "@k",
        "a call of @f in @k",
    ]
    assert all(stale in each for each in warnings)
    assert stale not in module.function("k").entry.instructions[0].attributes
    assert "hostcall-ptr" in needs(module) & needs(module, "f")


def test_a_mark_is_withdrawn_if_an_unknown_pointer_may_reach_a_need():
    text = PRINTS + "@hook = global ptr @prints\n"
    marks = '"amdgpu-no-hostcall-ptr" "amdgpu-no-heap-ptr"'
    module = module_of(text + kernel("call void %to()", parameters="ptr %to", attributes=marks))
    assert len(run_passes(module, "amdgpu-attributor").warnings) == 1
    assert needs(module) == EVERYTHING - {"heap-ptr"}


def test_the_older_marker_reaches_only_the_kernels_that_reach_it():
    module = marked(function(attributes=MARKER) + kernel("call void @f()") + kernel(name="quiet"))
    assert (needs(module), needs(module, "quiet")) == (HOST, set())
    assert not module.function("k").has(MARKER)


def test_the_flag_writes_the_marker_where_hostcall_is_needed():
    text = PRINTS + function(ROW) + kernel("call void @prints()", "call void @f()")
    text += kernel("call void @f()", name="quiet")
    module = marked(text, options={"amdgpu-mark-hostcalls": True})
    assert [each.name for each in module.functions if each.has(MARKER)] == ["prints", "k"]


def test_a_new_marker_contradicts_like_any_other():
    text = "declare void @foreign()\n" + function("call void @foreign()")
    module = module_of(text + kernel("call void @f()", attributes='"amdgpu-no-hostcall-ptr"'))
    options = {"amdgpu-mark-hostcalls": True}
    assert len(run_passes(module, "amdgpu-attributor", options=options).warnings) == 1
    assert module.function("k").has(MARKER)
    assert not module.function("k").has('"amdgpu-no-hostcall-ptr"')


def test_without_a_data_layout_no_offset_is_taken_from_the_default_one():
    field = (
        "%at = getelementptr {i32, i64, [7 x i64], i32, i64}, ptr addrspace(4) %args, i64 0, i32 4"
    )
    text = kernel(
        OBTAIN, field, "load i32, ptr addrspace(4) %at", parameters="i32 %a, i64 %b, i32 %c"
    )
    module = parse_module('target triple = "amdgcn-amd-amdhsa"\n' + text)
    listed = solve(module, []).get(hidden_arguments, module.function("k"))
    assert (24 + 80, 8, "hostcall_buffer") in listed


@pytest.mark.parametrize(("version", "warned"), [(400, ["@k"]), (500, [])])
def test_both_kinds_of_printf_clash_in_version_4(version, warned):
    text = function(attributes=MARKER) + kernel("call void @f()") + kernel(name="quiet")
    module = module_of(text + '!llvm.printf.fmts = !{!0}\n!0 = !{!"1:0:hi"}', version=version)
    warnings = run_passes(module, "amdgpu-attributor").warnings
    assert [each.split()[0] for each in warnings if "printf buffer" in each] == warned


def test_a_remark_names_each_kernel_that_needs_hostcall():
    module = module_of(PRINTS + kernel("call void @prints()") + kernel(name="quiet"))
    assert [each.function for each in run_passes(module, "amdgpu-attributor").remarks] == ["k"]


def test_why_names_the_chain_and_where_the_address_was_taken():
    text = PRINTS + "@table = internal constant [1 x ptr] [ptr @prints]\n"
    text += function("%to = load ptr, ptr @table", "call void %to()") + kernel("call void @f()")
    module = module_of(text)
    steps = solve(module, []).why(hostcall, module.function("k")).steps
    assert [step.reason for step in steps][1:] == [
        "it calls @f",
        "it may call @prints through a pointer; its address is taken in @table",
        "it uses the implicit arguments",
        "it reads bytes 80 to 87 of the implicit arguments",
    ]


def test_a_virtual_write_hides_the_target_of_a_pointer():
    text = function() + "@hook = internal global ptr @f\n"
    module = module_of(text + kernel("%to = load ptr, ptr @hook", "call void %to()"))
    write = VirtualUse(module.symbol("hook"), lambda q: True, writes=True)
    assert solve(module, []).get(hostcall, module.function("k"))
    assert not solve(module, [], virtual_uses=[write]).get(hostcall, module.function("k"))


def test_only_attributes_that_the_dialect_has_are_written():
    module = marked(kernel(), cpu="gfx90a", llvm_version=19)
    assert needs(module) == {"cluster-id-x", "cluster-id-y", "cluster-id-z", "flat-scratch-init"}
    assert module.function("k").has('"amdgpu-no-agpr"')
    assert not module.function("k").has('"amdgpu-agpr-alloc"')


def test_another_target_is_left_alone():
    text = 'target triple = "x86_64-linux-gnu"\n' + function(head="")
    module = parse_module(text)
    (warning,) = run_passes(module, "amdgpu-attributor").warnings
    assert "not for amdgcn" in warning
    assert module.text() == text
    assert solve(module, [unneeded_inputs]).values(unneeded_inputs) == {}


def test_an_unknown_processor_is_taken_for_the_oldest():
    module = module_of(kernel("call void @llvm.trap()"), cpu="gfx9999")
    (warning,) = run_passes(module, "amdgpu-attributor").warnings
    assert "gfx9999" in warning
    assert "queue-ptr" in needs(module)


def test_an_unknown_code_object_version_is_an_error():
    with pytest.raises(IRError, match="code object version is 300"):
        marked(kernel(), version=300)


def test_the_work_grows_with_the_module():
    def runs(length):
        chain = [
            function(f"call void @f{n + 1}()", f"call void @f{min(n + 5, length)}()", name=f"f{n}")
            for n in range(length)
        ]
        kernels = [kernel(f"call void @f{n}()", name=f"k{n}") for n in range(length)]
        module = module_of(
            "".join([*chain, *kernels, function(OBTAIN, load(80), name=f"f{length}")])
        )
        solution = solve(module, [unneeded_inputs])
        assert not solution.get(hostcall, module.function("k0"))
        return solution.statistics.runs

    assert runs(400) < 4.5 * runs(100)
