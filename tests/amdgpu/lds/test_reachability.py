import pytest

from amdgpu.lds import ATTRIBUTES, lds, lds_frame
from attributor import ir
from attributor.attributes import Callback, CallModel, Program, solve
from attributor.engine import VirtualUse
from attributor.errors import AttributorError
from tests.amdgpu.lds.modules import call, function, kernel, owned, parse, reached, use, variable

# Only an unknown call reaches @deep, two calls below the function whose address is taken.
HIDDEN = (
    owned("deep", 8)
    + function("middle", call("use_deep"))
    + function("taken", call("middle"))
    + "@hook = addrspace(1) externally_initialized global ptr @taken\n"
)


@pytest.mark.parametrize(
    ("lines", "rest"),
    [
        (["call void %p()"], ""),
        (["call void @pass_on(ptr %p)"], function("pass_on", "call void %p()", parameters="ptr %p")),
        (["call void null()"], ""),
        (["call void undef()"], ""),
        (["%a = alloca i8, addrspace(5)", "%f = addrspacecast ptr addrspace(5) %a to ptr", "call void %f()"], ""),
        (["call void poison()"], ""),
        ([call("outside")], "declare void @outside()\n"),
        (['call void asm "s_swappc_b64 s[30:31], s[4:5]", ""()'], ""),
        ([call("replaceable")], function("replaceable", head="weak")),
        (['call void asm "s_swap_pc_i64 s[30:31], s[4:5]", ""()'], ""),
        ([call("replaceable")], function("replaceable", head="linkonce")),
        ([call("raw")], function("raw", tail="prologue i32 1")),
        ([call("traced")], function("traced", tail='"instrument-function-exit"="mcount"')),
        ([call("other")], function("empty", head="weak") + "@other = weak_odr alias void (), ptr @empty\n"),
        ([call("other")], function("empty") + "@other = weak alias void (), ptr @empty\n"),
        (["call void @llvm.some.caller(ptr %p)"], "declare void @llvm.some.caller(ptr)\n"),
        (["ret void", "dead:", "call void %p()"], ""),
    ],
)  # fmt: skip
def test_an_unknown_call_reaches_below_every_address_taken_function(lines, rest):
    assert reached(HIDDEN, rest, kernel("k", *lines, parameters="ptr %p")) == {"deep"}


@pytest.mark.parametrize(
    ("lines", "rest"),
    [
        ([call("outside")], "declare void @outside() nocallback\n"),
        (["call void @outside() nocallback"], "declare void @outside()\n"),
        (['call void asm sideeffect "", "~{memory}"()'], ""),
        (['call void asm sideeffect "s_waitcnt lgkmcnt(0)", "~{memory}"()'], ""),
        (['call void asm sideeffect "s_getpc_b64 s[4:5] ; $0", "s"(ptr %p)'], ""),
        ([call("template")], function("template", head="linkonce_odr")),
        ([call("template")], function("template", head="weak_odr")),
        ([call("other")], function("empty", head="weak_odr") + "@other = weak_odr alias void (), ptr @empty\n"),
        (["%f = load ptr, ptr addrspace(1) @unset", "call void %f()"], "@unset = internal addrspace(1) global ptr null\n"),
        ([call("llvm.trap")], "declare void @llvm.trap()\n"),
        (["call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)"], "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)\n"),
        ([call("other")], function("empty") + "@other = internal alias void (), ptr @empty\n"),
        (["call void %p(), !callees !{ptr @empty}"], function("empty")),
    ],
)  # fmt: skip
def test_a_call_that_cannot_come_back_is_not_unknown(lines, rest):
    assert reached(HIDDEN, rest, kernel("k", *lines, parameters="ptr %p")) == set()


def test_only_proved_targets_count():
    choose = "%f = select i1 %c, ptr @use_a, ptr @use_b"
    body = kernel("k", choose, "call void %f()", parameters="i1 %c")
    assert reached(HIDDEN, owned("a", 4), owned("b", 4), body) == {"a", "b"}


def test_dead_code_counts():
    body = kernel("k", "ret void", "dead:", use("a"), call("use_b"))
    assert reached(variable("a", 4), owned("b", 4), body) == {"a", "b"}


def test_a_weak_body_counts_beside_what_may_replace_it():
    parts = HIDDEN, variable("a", 4), function("f", use("a"), head="weak"), kernel("k", call("f"))
    assert reached(*parts) == {"a", "deep"}
    assert reached(*parts, closed_world=True) == {"a"}


def test_an_odr_body_counts_alone():
    body = function("f", use("a"), head="linkonce_odr")
    assert reached(HIDDEN, variable("a", 4), body, kernel("k", call("f"))) == {"a"}


def test_assembly_that_jumps_reaches_the_functions_that_it_names():
    def with_assembly(text):
        return reached(owned("a", 4), kernel("k", f'call void asm "{text}", ""()'))

    assert with_assembly("s_add_u32 s4, s4, use_a@rel32@lo+4\\0As_setpc_b64 s[4:5]") == {"a"}
    assert with_assembly("s_nop 0 ; use_a") == set()


@pytest.mark.parametrize("when", ["entry", "exit-inlined"])
def test_an_instrumented_function_reaches_its_hook(when):
    hook = variable("a", 4) + function("mcount", use("a"), head="")
    assert reached(HIDDEN, hook, kernel("k", tail=f'"instrument-function-{when}"="mcount"')) == {
        "a"
    }


def test_a_broker_with_an_unknown_callback_counts_itself():
    broker = variable("a", 4) + function("broker", use("a"), parameters="ptr %f")
    body = kernel("k", "call void @broker(ptr %p)", parameters="ptr %p")
    models = [CallModel("void @broker(ptr)", callbacks=[Callback(0, [])])]
    assert reached(HIDDEN, broker, body, call_models=models) == {"a", "deep"}


def test_an_optnone_body_is_read():
    body = function("f", use("a"), tail="noinline optnone")
    assert reached(HIDDEN, variable("a", 4), body, kernel("k", call("f"))) == {"a"}


@pytest.mark.parametrize("closed_world", [False, True])
def test_the_used_lists_and_external_linkage_take_no_address(closed_world):
    parts = (
        owned("a", 4),
        '@llvm.used = appending global [1 x ptr] [ptr @use_a], section "llvm.metadata"\n',
        function("visible", call("use_a"), head=""),
        kernel("k", "call void %p()", parameters="ptr %p"),
    )
    assert reached(HIDDEN, *parts, closed_world=closed_world) == {"deep"}


def test_a_local_kernel_still_hands_on_its_pointers():
    parts = (
        owned("a", 4),
        function("empty"),
        function("apply", "call void %f()", parameters="ptr %f"),
        kernel("visible", "call void @apply(ptr @empty)"),
        function("k", "call void @apply(ptr @use_a)", head="internal amdgpu_kernel"),
    )
    assert reached(*parts) == {"a"}


def test_a_virtual_use_may_take_an_address():
    module = parse(owned("a", 4), kernel("k", "call void %p()", parameters="ptr %p"))
    later = VirtualUse(module.function("use_a"), lambda q: True)
    found = solve(module, [], virtual_uses=[later]).get(lds, module.function("k"))
    assert [str(each) for each in found.members] == ["@a"]


def test_a_frame_honours_a_virtual_write():
    module = parse(
        owned("a", 4),
        owned("b", 16),
        "@hook = internal global ptr @use_a\n@other_hook = global ptr @use_b\n",
        kernel("k", "%f = load ptr, ptr @hook", "call void %f()"),
    )

    def size(may_appear):
        write = VirtualUse(module.symbol("hook"), lambda q: may_appear, writes=True)
        return solve(module, [], virtual_uses=[write]).get(lds_frame, module.function("k")).size

    assert (size(False), size(True)) == (4, 20)


def test_a_frame_is_unknown_past_the_budget():
    module = parse(owned("a", 4), kernel("k", call("use_a")))
    assert solve(module, [], budget=2).get(lds_frame, module.function("k")) is None


def test_a_long_ring_of_calls_needs_no_deep_stack():
    ring = [function(f"f{n}", call(f"f{(n + 1) % 1500}")) for n in range(1499)]
    last = function("f1499", use("a"), call("f0"))
    assert reached(variable("a", 4), *ring, last, kernel("k", call("f7"))) == {"a"}


def test_why_shows_the_indirect_step_and_where_the_address_was_taken():
    module = parse(HIDDEN, kernel("k", "call void %p()", parameters="ptr %p"))
    steps = solve(module, [lds]).why(lds, module.function("k"), "deep").steps
    assert [step.reason for step in steps] == [
        "it makes a call whose target is not known",
        "it may call @taken, whose address is taken",
        "it calls @middle",
        "it calls @use_deep",
        "it uses @deep",
    ]
    assert steps[1].at is module.symbol("hook")


def test_why_shows_where_a_proved_target_comes_from():
    choose = "%f = select i1 %c, ptr @use_a, ptr @use_b"
    body = kernel("k", choose, "call void %f()", parameters="i1 %c")
    module = parse(owned("a", 4), owned("b", 4), owned("c", 4), body)
    solution, k = solve(module, [lds]), module.function("k")
    steps = solution.why(lds, k, "@b").steps
    assert [step.at.opcode for step in steps] == ["call", "select", "store"]
    assert solution.why(lds, k, "c").holds


def test_why_takes_source_names_and_refuses_unknown_ones():
    module = parse(variable("_ZZ1kE4tile", 4), kernel("k", use("_ZZ1kE4tile")))
    solution, k = solve(module, [lds]), module.function("k")
    assert not solution.why(lds, k, "tile").holds
    assert not solution.why(lds, k, "k::tile").holds
    with pytest.raises(AttributorError, match="no LDS variable named 'tyle'; there are: k::tile"):
        solution.why(lds, k, "tyle")


@pytest.mark.parametrize(
    "text",
    [
        'target triple = "amdgcn-amd-amdhsa"\n' + kernel("k"),
        'target triple = "nvptx64"\n' + variable("a", 4) + function("k", use("a"), head="ptx_kernel"),
        'target triple = "amdgcn-amd-amdhsa"\n@b = addrspace(3) global [2 x target("amdgcn.named.barrier", 0)] poison\n' + kernel("k"),
    ],
)  # fmt: skip
def test_there_is_nothing_to_show_without_lds(text):
    program = Program(ir.parse_module(text))
    assert [list(each.positions(program)) for each in ATTRIBUTES] == [[], []]


def test_the_frame_is_shown_as_a_map():
    dynamic = "@d = external addrspace(3) global [0 x i64]\n"
    module = parse(variable("a", 3, 1), owned("b", 8), dynamic, kernel("k", use("a"), use("d"), call("use_b")))  # fmt: skip
    text = solve(module, []).text(lds_frame, module.function("k"))
    assert text == "16 bytes: 0..8 @b, 8..11 @a, 16.. @d"
