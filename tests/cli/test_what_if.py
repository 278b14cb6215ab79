import pytest

from attributor import parse_module, solve
from benchmarks.workload import generate
from openmp_opt import spmd


def test_an_assumption_lists_what_else_would_hold(cli, demo):
    assert cli(f"what-if {demo} __cxa_throw nounwind").out.splitlines() == [
        "with nounwind for __cxa_throw, 3 other facts would change",
        "  check_funds(Account const&, long): nounwind",
        "  transfer(Account&, Account&, long): nounwind",
        "  withdraw(Account&, long): nounwind",
    ]
    assert "holds already" in cli(f"what-if {demo} in_credit nounwind").out


def test_a_part_can_be_assumed(cli):
    text = "declare void @g()\ndefine void @f() {\n  call void @g()\n  ret void\n}\n"
    shown = cli("what-if - g memory:write -a memory", stdin=text).out
    assert "f: memory read, argmem: none in place of readwrite, argmem: none" in shown


def test_the_best_annotation_makes_just_the_kernels_spmd_that_it_names(cli):
    text = generate("omp", 16)

    def spmd_kernels(text):
        return sum(solve(parse_module(text), [spmd]).values(spmd).values())

    _, best, *_ = cli("what-if - --for spmd", stdin=text).out.splitlines()
    assert best.endswith(" with spmd_amenable for opaque")
    (declaration,) = (x for x in text.splitlines() if x.startswith("declare") and "@opaque" in x)
    annotated = text.replace(declaration, f'{declaration} "llvm.assume"="ompx_spmd_amenable"')
    assert spmd_kernels(annotated) - spmd_kernels(text) == int(best.split()[0]) > 1


def test_a_goal_with_two_obstacles_has_no_single_remedy(cli):
    text = "declare void @a()\ndeclare void @b()\n"
    text += "define void @f() {\n  call void @a()\n  call void @b()\n  ret void\n}\n"
    assert "no one assumption" in cli("what-if - --for nounwind", stdin=text).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name a FUNCTION and a FACT"),
        ("transfer --for nounwind", "name no function"),
        ("--for AAIsDead", "--for takes one attribute"),
        ("--for nounwind --top 0", "positive"),
    ],
)
def test_bad_usage(cli, demo, words, message):
    assert message in cli(f"what-if {demo} {words}", status=2).err
