"""The example's pass keeps what a program prints, in xDSL's own interpreter."""

import pytest

from attributor import portable

pytest.importorskip("xdsl")
from xdsl.dialects import omp
from xdsl.ir import Block, Region

from examples.xdsl_pass import (
    PIPELINE,
    SOURCE,
    Deduce,
    TraceFrees,
    deduce,
    main,
    parse,
    run,
    transformed,
)

NEVER_FREES = SOURCE.replace("func.call @through_heap(", "func.call @square(")


def flags_in(module):
    return {each.sym_name.data: " ".join(each.attributes) for each in module.ops}


@pytest.mark.parametrize(
    ("source", "ours", "others", "output"),
    [
        (SOURCE, [Deduce()], [], "24\n"),
        (SOURCE, PIPELINE, [TraceFrees("on_free")], "freed\n24\n"),
        (NEVER_FREES.replace("@factorial(%b)", "@square(%b)"), PIPELINE, [TraceFrees("on_free")], "256\n"),
    ],
    ids=["alone", "traced", "nothing to trace"],
)  # fmt: skip
def test_the_output_is_the_same_with_and_without_the_pass(source, ours, others, output, capsys):
    before, after = transformed(source, others), transformed(source, ours)
    assert len(after.ops) < len(before.ops)
    for module in (before, after):
        run(module)
        assert capsys.readouterr().out == output


def test_the_virtual_use_keeps_the_hook_only_while_something_frees():
    assert "on_free" in flags_in(transformed(SOURCE, [Deduce("on_free")]))
    assert "on_free" not in flags_in(transformed(SOURCE, [Deduce()]))
    kept = flags_in(transformed(NEVER_FREES, [Deduce("on_free")]))
    assert list(kept) == ["square", "factorial", "main"]


def test_a_flag_that_a_later_pass_made_false_is_taken_back():
    assert "nosync" in flags_in(transformed(SOURCE, PIPELINE[:1]))["through_heap"]
    assert "nosync" not in flags_in(transformed(SOURCE, PIPELINE))["through_heap"]


def test_declarations_unknown_operations_and_other_uses():
    source = """
    func.func private @stated() attributes {nounwind, nocallback}
    func.func private @named_in_a_list() { func.return }
    func.func @calls() attributes {table = [{entry = @named_in_a_list}]} {
      func.call @stated() : () -> ()
      func.return
    }
    func.func @asserts(%c: i1) attributes {nounwind} {
      cf.assert %c, "no"
      func.return
    }
    """
    assert flags_in(transformed(source, [Deduce()])) == {
        "stated": "nounwind nocallback",
        "named_in_a_list": "nounwind nosync nofree norecurse",
        "calls": "table nounwind norecurse",
        "asserts": "",
    }
    solution = deduce(parse(source)[1])
    why = solution.why(portable.nounwind, solution.program.named["asserts"])
    assert str(why).splitlines() == [
        "nounwind does not hold for @asserts: it calls unknown code",
        "    at cf.assert",
    ]


def test_a_function_that_a_call_only_names_may_be_called_by_anyone():
    source = """
    func.func private @register() attributes {nocallback}
    func.func private @dispatch()
    func.func private @handler() {
      func.call @dispatch() : () -> ()
      func.return
    }
    func.func @main() {
      func.call @register() {on_event = @handler} : () -> ()
      func.return
    }
    """
    flags = flags_in(transformed(source, [Deduce()]))
    assert (flags["main"], flags["handler"]) == ("norecurse", "")


def test_a_flag_that_is_set_to_false_is_not_stated():
    source = """
    func.func private @outside() attributes {nounwind = false, nofree}
    func.func @main() {
      func.call @outside() : () -> ()
      func.return
    }
    """
    assert flags_in(transformed(source, [Deduce()]))["main"] == "nofree"


def test_a_parallel_region_is_not_nosync():
    context, module = parse("func.func @main() { func.return }")
    body = module.ops.first.body.block
    region = Region(Block([omp.TerminatorOp()]))
    body.insert_op_before(omp.ParallelOp.build(operands=[[]] * 6, regions=[region]), body.last_op)
    Deduce().apply(context, module)
    module.verify()
    assert "nosync" not in flags_in(module)["main"]


def test_what_the_example_prints(capsys):
    main()
    assert capsys.readouterr().out.splitlines() == [
        "unused does not hold for @on_free: a deallocation may be traced",
        "because nofree does not hold for @through_heap: it deallocates",
        "    at memref.dealloc",
        "@on_free nounwind nofree norecurse",
        "@square nounwind nosync nofree norecurse",
        "@factorial nounwind nosync nofree",
        "@through_heap nounwind norecurse",
        "@main nounwind norecurse",
        "freed",
        "24",
    ]
