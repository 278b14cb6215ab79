from itertools import pairwise
from random import Random

import pytest

from amdgpu.lds import Variable, layout
from amdgpu.lds.packing import end_of, pack
from attributor import ir
from attributor.passes import PipelineError, run_passes
from tests.amdgpu.lds.modules import (
    PASS,
    addresses,
    call,
    dynamic,
    function,
    has_table,
    kernel,
    lowered,
    owned,
    parse,
    sizes,
    use,
    variable,
)

NO_ID = '"amdgpu-no-lds-kernel-id"'
APART = owned("a", 64), owned("b", 128), kernel("k", call("use_a")), kernel("l", call("use_b"))
# @b would have to be at 0 for @only_b, and so would @a for @only_a.
CROSSED = (
    owned("a", 64),
    owned("b", 128),
    kernel("only_a", call("use_a")),
    kernel("only_b", call("use_b")),
    kernel("both", call("use_a"), call("use_b")),
)


def test_variables_that_no_kernel_needs_together_share_an_address():
    module = lowered(*APART)
    assert (addresses(module), sizes(module)) == ({"a": 0, "b": 0}, {"k": "64", "l": "128"})
    assert not has_table(module)


def test_an_address_is_fixed_where_other_variables_can_make_room():
    parts = variable("own", 64, 16), kernel("m", use("own"), call("use_a"))
    module = lowered(*APART, *parts)
    assert addresses(module) == {"a": 0, "b": 0, "own": 64}
    assert not has_table(module)


@pytest.mark.parametrize(("own", "size", "table"), [(32, "48", False), (240, "244", True)])
def test_the_most_shared_variables_may_cost_padding_but_no_granule(own, size, table):
    parts = owned("a", 4), variable("own", own, 32 if table else 16), kernel("k", call("use_a"))
    module = lowered(*parts, kernel("m", use("own"), call("use_a")))
    assert (sizes(module), has_table(module)) == ({"k": "4", "m": size}, table)


@pytest.mark.parametrize(
    ("strategy", "expected", "table"),
    [
        ("hybrid", ["64", "128", "192"], True),
        ("table", ["64", "128", "192"], True),
        ("module", ["192", "192", "192"], False),
    ],
)
def test_a_table_saves_what_one_block_would_waste(strategy, expected, table):
    module = lowered(*CROSSED, strategy=strategy)
    assert (list(sizes(module).values()), has_table(module)) == (expected, table)


def test_the_kernel_strategy_needs_one_kernel_for_each_variable():
    assert addresses(lowered(*APART, strategy="kernel")) == {"a": 0, "b": 0}
    with pytest.raises(ir.IRError, match="cannot place @a, which both @only_a and @both reach"):
        lowered(*CROSSED, strategy="kernel")


def test_variables_share_a_column_of_the_table():
    table = lowered(*APART, strategy="table").symbol("llvm.amdgcn.lds.offset.table")
    assert str(table.value_type) == "[2 x [1 x i32]]"


def test_the_kernel_number_gets_down_to_the_lookup():
    module = lowered(
        variable("a", 4),
        function("leaf", use("a"), tail=NO_ID),
        f"declare void @outside(ptr) {NO_ID}\n",
        function("middle", f"call void @outside(ptr @leaf) {NO_ID}", tail=NO_ID),
        kernel("k", call("middle"), tail=NO_ID),
        kernel("direct", use("a"), tail=NO_ID),
        strategy="table",
    )
    assert [each.name for each in module.functions if each.has(NO_ID)] == ["direct"]
    assert not next(module.function("middle").instructions()).has(NO_ID)
    numbered = [f.name for f in module.functions if "llvm.amdgcn.lds.kernel.id" in f.metadata]
    assert numbered == ["k"]


def test_alignment_is_raised_only_where_it_is_free():
    parts = variable("a", 9, 1), variable("b", 9, 1), kernel("k", use("a"), use("b"))
    module = lowered(*parts)
    assert sizes(module) == {"k": "18"}
    assert [each.align for each in module.variables] == [16, 1]
    module = lowered(*parts, options={"amdgpu-super-align-lds-globals": False})
    assert [each.align for each in module.variables] == [1, 1]


def test_an_older_llc_gets_the_alignment_that_it_will_assume():
    parts = variable("a", 9, 1), variable("b", 9, 1), kernel("k", use("a"), use("b"))
    assert addresses(lowered(*parts, llvm_version=19)) == {"a": 0, "b": 16}


@pytest.mark.parametrize("version", [16, 17, 18])
def test_a_module_whose_llc_cannot_read_addresses_is_refused(version):
    module = parse(owned("a", 4), kernel("k", call("use_a")), llvm_version=version)
    with pytest.raises(ir.IRError, match=f"needs llc 19 or later, .* is for LLVM {version}"):
        run_passes(module, PASS)
    assert module.revision == 0


@pytest.mark.parametrize(
    ("options", "obstacle"),
    [
        ({"tail": "naked"}, "is naked"),
        ({"head": "amdgpu_gfx"}, "has a graphics calling convention"),
    ],
)
def test_a_function_that_cannot_look_a_variable_up_needs_it_fixed(options, obstacle):
    line = f"call {options.get('head', '')} void @f()"
    parts = variable("a", 4), function("f", use("a"), **options), kernel("k", line)
    assert addresses(lowered(*parts)) == {"a": 0}
    with pytest.raises(ir.IRError, match=f"@f {obstacle}, so it cannot look up .* @a"):
        lowered(*parts, strategy="table")


def test_an_expression_that_no_llc_of_ours_reads_is_refused():
    line = "store i1 icmp ult (i32 ptrtoint (ptr addrspace(3) @a to i32), i32 9), ptr null"
    with pytest.raises(ir.IRError, match=r"@f has an LDS address in icmp .* cannot be lowered"):
        lowered(variable("a", 4), function("f", line), kernel("k", call("f")), strategy="table")


def test_small_variables_fill_the_padding():
    parts = variable("a", 1, 16), variable("b", 16, 16), variable("c", 2, 16), variable("d", 8)
    assert sizes(lowered(*parts, kernel("k", *map(use, "abcd")))) == {"k": "33"}


def test_a_module_without_a_data_layout_gets_the_targets_sizes():
    module = ir.parse_module(
        "@a = addrspace(3) global { ptr addrspace(3), i64, ptr addrspace(3) } poison\n"
        "@b = addrspace(3) global ptr addrspace(3) poison\n" + kernel("k", use("a"), use("b"))
    )
    run_passes(module, PASS)
    assert sizes(module) == {"k": "28"}


def test_dynamic_variables_start_together_after_the_static_ones():
    module = lowered(
        variable("a", 10, 1),
        dynamic("narrow", 4),
        dynamic("wide", 8),
        function("f", use("narrow")),
        kernel("through_call", use("a"), use("wide"), call("f")),
        kernel("itself", use("a"), use("wide")),
        kernel("nothing_static", call("f")),
    )
    assert sizes(module) == {"through_call": "16,16", "itself": "10", "nothing_static": None}
    assert addresses(module) == {
        "a": 0,
        "llvm.amdgcn.through_call.dynlds": 16,
        "llvm.amdgcn.nothing_static.dynlds": 0,
    }


def test_dynamic_lds_of_a_callee_goes_after_what_is_already_lowered():
    module = lowered(
        "@a = internal addrspace(3) global i32 poison, !absolute_symbol !{i32 0, i32 1}\n",
        dynamic("d", 8),
        function("f", use("d")),
        kernel("k", use("a"), call("f"), tail='"amdgpu-lds-size"="12"'),
    )
    assert sizes(module) == {"k": "16,16"}
    assert addresses(module) == {"a": 0, "llvm.amdgcn.k.dynlds": 16}


@pytest.mark.parametrize(
    "parts",
    [
        [owned("a", 4)],
        [owned("a", 4), kernel("k")],
        ["@a = addrspace(3) constant i8 undef\n@b = addrspace(3) global i8 0\n", kernel("k", use("a"), use("b"))],
        ['@a = addrspace(3) global target("amdgcn.named.barrier", 0) poison\n', kernel("k", use("a"))],
        [dynamic("a"), kernel("k", use("a"))],
        ["@a = addrspace(3) global i64 poison, align 2, !absolute_symbol !{i32 2, i32 3}\n", owned("b", 4), kernel("k", use("a"))],
        [variable("a", 4), "@holder = global ptr addrspace(3) @a\n", kernel("k")],
    ],
)  # fmt: skip
def test_what_needs_no_lowering_is_left_alone(parts):
    assert lowered(*parts).text() == parse(*parts).text()


def test_a_variable_that_only_llc_takes_to_be_reached_gets_an_address():
    taken = "@hook = addrspace(1) global ptr @use_b\n"
    module = lowered(owned("a", 4), owned("b", 64), taken, kernel("k", call("use_a")))
    assert (addresses(module), sizes(module)) == ({"a": 0, "b": 0}, {"k": "4"})


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (
            [variable("a", 4), "@p = global ptr addrspace(3) @a\n", kernel("k", use("a"))],
            "LDS variable @a is in the initializer of @p",
        ),
        (
            [variable("a", 4), "@p = global ptr addrspace(3) @a\n", kernel("k", "%a = load ptr addrspace(3), ptr @p")],
            "LDS variable @a is in the initializer of @p",
        ),
        (
            [variable("a", 4), "@b = alias i8, ptr addrspace(3) @a\n", kernel("k", use("b"))],
            "LDS variable @a is in the alias @b",
        ),
        (
            ["@a = addrspace(3) global i8 poison, !absolute_symbol !{i32 0, i32 1}\n", owned("b", 4), kernel("k", use("a")), kernel("l", call("use_b"))],
            "@k reaches @a, which has an address, and @l reaches @b, which has none",
        ),
        (
            ["@a = addrspace(3) global i8 poison, !absolute_symbol !{i32 0, i32 9}\n", kernel("k", use("a"))],
            "LDS variable @a is not one address",
        ),
        (
            ["%T = type opaque\n@a = external addrspace(3) global %T\n", kernel("k", use("a"))],
            "size of the LDS variable @a is not known",
        ),
        (
            [owned("a", 4), kernel("k", call("use_a")), function("s", call("use_a"), head="amdgpu_cs")],
            "@s is a shader, which gets no frame, and reaches the LDS variable @a",
        ),
        ([dynamic("d"), function("f", use("d")), kernel("0", call("f"))], "so it needs a name"),
        (
            [dynamic("d"), dynamic("llvm.amdgcn.k.dynlds"), function("f", use("d")), kernel("k", call("f"))],
            "@llvm.amdgcn.k.dynlds shows that it has been lowered",
        ),
        ([variable("a", 1 << 32), kernel("k", use("a"))], "but the address space has"),
    ],
)  # fmt: skip
def test_an_error_names_its_cause_and_changes_nothing(parts, message):
    module = parse(*parts)
    with pytest.raises(ir.IRError, match=message):
        run_passes(module, PASS)
    assert module.text() == parse(*parts).text()


def test_a_frame_over_the_limit_lists_the_largest_variables_and_their_routes():
    def parts(tail):
        lines = use("own"), "call void %p()"
        yield variable("own", 30000) + owned("far", 40000) + "@hook = global ptr @use_far\n"
        yield kernel("k", *lines, parameters="ptr %p", tail=tail)

    with pytest.raises(ir.IRError) as raised:
        lowered(*parts('"target-cpu"="gfx90a"'))
    assert raised.value.cause.splitlines() == [
        "@k needs 70000 bytes of LDS, but gfx90a has 65536",
        "  40000 bytes for @far: used by @k -> (an unknown call) -> @use_far",
        "  30000 bytes for @own: used by @k",
        "  if the module is the whole program, --closed-world may reach less",
    ]
    assert sizes(lowered(*parts('"target-cpu"="gfx950"'))) == {"k": "70000"}
    assert sizes(lowered(*parts(""))) == {"k": "70000"}


def test_an_unknown_strategy_is_refused():
    with pytest.raises(PipelineError, match="one of hybrid, table, module, kernel, not 'best'"):
        lowered(*APART, strategy="best")


def test_a_remark_gives_each_frame():
    remarks = run_passes(parse(*CROSSED), PASS).remarks
    assert [remark.message for remark in remarks] == [
        "the LDS frame of @only_a has 64 bytes: 0..64 @a",
        "the LDS frame of @only_b has 128 bytes: 0..128 @b; its callees look up @b in a table",
        "the LDS frame of @both has 192 bytes: 0..64 @a, 64..192 @b; its callees look up @b in a table",
    ]


@pytest.mark.parametrize(("kind", "runner"), [("ctors", "init"), ("dtors", "fini")])
@pytest.mark.parametrize("listed", ["use_a", "other_name"])
def test_a_constructor_that_reaches_lds_needs_its_kernel(kind, runner, listed):
    entry = "{i32, ptr, ptr}"
    parts = (
        owned("a", 4),
        "@other_name = alias void (), ptr @use_a\n",
        f"@llvm.global_{kind} = appending global [1 x {entry}]"
        f" [{entry} {{i32 1, ptr @{listed}, ptr null}}]\n",
        kernel("k"),
    )
    with pytest.raises(ir.IRError, match=f"@use_a is in @llvm.global_{kind} and reaches .* @a"):
        lowered(*parts)
    name = f"amdgcn.device.{runner}"
    module = lowered(*parts, kernel(name, "call void %next()", parameters="ptr %next"))
    assert sizes(module) == {"k": None, name: "4"}


def large_frames(share):
    """Ten variables for each of two kernels alone, and 600 of which each has a share."""
    random = Random(1)
    variables = [
        Variable(n, 4 * random.randint(1, 8), random.choice([4, 8, 16]), None) for n in range(620)
    ]
    statics = {
        name: [each for each in variables[20:] if random.random() < share]
        + variables[own : own + 10]
        for name, own in (("k", 0), ("other", 10))
    }
    sharers = {each: [k for k in statics if each in statics[k]] for each in variables[20:]}
    return statics, {each: kernels for each, kernels in sharers.items() if kernels}


@pytest.mark.parametrize("share", [0.8, 1])
def test_hundreds_of_variables_get_fixed_addresses_in_a_few_repackings(share, monkeypatch):
    statics, sharers = large_frames(share)
    packs = []
    monkeypatch.setattr(layout, "pack", lambda *given: packs.append(given) or pack(*given))
    frames, fixed = layout.STRATEGIES["hybrid"](statics, sharers)
    assert len(fixed) > 0.95 * len(sharers) > 500
    assert len(packs) < len(fixed) / 2
    for name, frame in frames.items():
        spans = sorted((address, address + each.size) for each, address in frame.items())
        assert all(end <= start for (_, end), (start, _) in pairwise(spans))
        assert all(at % each.align == 0 and fixed.get(each, at) == at for each, at in frame.items())
        assert spans[-1][1] - end_of(pack(statics[name], {})) < 16


def test_two_kernels_that_share_300_variables_need_no_table():
    random = Random(2)
    shared = [
        variable(f"v{n}", 8 * random.randint(1, 4), random.choice([4, 8])) for n in range(300)
    ]
    module = lowered(
        *shared,
        variable("wide", 64, 8),
        variable("wider", 96, 8),
        function("f", *(use(f"v{n}") for n in range(300))),
        kernel("k", use("wide"), call("f")),
        kernel("other", use("wider"), call("f")),
    )
    assert not has_table(module)


def test_a_frame_is_not_repacked_in_vain_for_ever(monkeypatch):
    statics, sharers = large_frames(0.8)
    packs = []

    def never_fits(variables, fixed, *limit):
        packs.extend(limit)
        return {variables[0]: 1 << 20} if limit else pack(variables, fixed)

    monkeypatch.setattr(layout, "pack", never_fits)
    layout.STRATEGIES["hybrid"](statics, sharers)
    assert 0 < len(packs) <= 2 * layout._MOST_FAILURES
