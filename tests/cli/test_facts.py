"""`analyze`, `why` and `graph`."""

import json
import re
from pathlib import Path

import pytest

PAIR = """\
declare void @unknown()

define void @"é"(ptr %p) {
  store i8 0, ptr %p
  ret void
}

define void @caller() {
  call void @unknown()
  ret void
}
"""


def facts(cli, arguments, stdin=""):
    document = json.loads(cli(f"analyze --json {arguments}", stdin).out)
    assert document["format_version"] == 1
    return {
        (function["demangled"], fact["position"]["name"], fact["attribute"]): fact["value"]
        for function in document["functions"]
        for fact in function["facts"]
    }


def chain(length, last):
    calls = (
        f"define void @f{i}() {{\n  call void @f{i + 1}()\n  ret void\n}}\n" for i in range(length)
    )
    return "".join(calls) + last.replace("@last", f"@f{length}")


def test_only_facts_that_say_something_unless_all_are_asked_for(cli):
    assert facts(cli, "- -a nounwind", PAIR) == {("é", "function", "nounwind"): True}
    assert facts(cli, "- -a nounwind --all", PAIR)["caller", "function", "nounwind"] is False
    assert "No fact holds" in cli("analyze - -a nounwind -f caller", PAIR).out


def test_working_notes_are_shown_only_on_request(cli):
    note = ("é", "%p", "pointer_info")
    assert note not in facts(cli, "-", PAIR)
    assert note in facts(cli, "- --all", PAIR)
    assert note in facts(cli, "- -a pointer_info", PAIR)


def test_filters_take_several_names_and_llvm_s(cli, demo):
    found = facts(cli, f"{demo} -f fees -f deposit -a AANoUnwind,nofree")
    functions = ("deposit(Account&, long)", "fees()")
    assert list(found) == [(f, "function", a) for f in functions for a in ("nounwind", "nofree")]


def test_the_table_has_a_row_for_each_position(cli):
    rows = [
        line.split(None, 2)
        for line in cli("analyze - -a nounwind,nofree,nonnull", PAIR).out.splitlines()
    ]
    assert rows[:2] == [["Function", "Position", "Facts"], ["é", "function", "nounwind, nofree"]]
    assert any(row[0] == "%p" and "nonnull" in row for row in [" ".join(r).split() for r in rows])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b" ", b"\t"),
        lambda data: data.rstrip(),
        lambda data: b"; \xff\xfe\n" + data,
        lambda data: data.replace("é".encode(), rb"\C3\A9"),
    ],
)
def test_untidy_text_gives_the_same_facts(cli, spoil):
    spoiled = spoil(PAIR.encode())
    assert facts(cli, "-", spoiled) == facts(cli, "-", PAIR)
    assert cli("opt -passes=verify", spoiled).out.encode(errors="surrogateescape") == spoiled


def test_analyze_reads_optnone_functions(cli):
    assert facts(cli, "- -a nounwind", "define void @f() noinline optnone {\n  ret void\n}\n")


def test_why_follows_the_calls_down_to_the_source_line(cli, demo):
    out = cli(f"why {demo} transfer nounwind").out
    assert out.startswith("nounwind does not hold for transfer(Account&, Account&, long)")
    places = [
        r"ledger.cpp:37:3: withdraw\(from, amount\);",
        r"32:3: check_funds\(account",
        "throw Overdrawn",
    ]
    assert re.search(".*".join(places), out, re.S)
    assert "_Z" not in out


@pytest.mark.parametrize("name", ["_Z4feesv", "@_Z4feesv", "'fees()'", "fees"])
def test_a_function_has_many_names(cli, demo, name):
    assert cli(f"why {demo} {name} nounwind").out.startswith("nounwind holds for fees()")


def test_an_ambiguous_name_lists_the_choices(cli):
    text = "define void @_ZN1n1fEi() {\n  ret void\n}\ndeclare void @_ZN1n1fEl()\n"
    for name in ("f", "n::f"):
        assert "n::f(long)  (_ZN1n1fEl)" in cli(f"why - {name} nounwind", text, status=2).err
    assert "for n::f(int)" in cli("why - 'n::f(int)' nounwind", text).out


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("changed\n" * 99)])
def test_without_the_true_source_the_ir_is_shown(cli, demo, spoil):
    spoil(Path("ledger.cpp"))
    assert "ledger.cpp:37:3: call void @_Z8withdraw" in cli(f"why {demo} transfer nounwind").out


def test_without_debug_info_the_ir_line_is_shown(cli):
    assert "<stdin>:9: call void @unknown()" in cli("why - caller nounwind", PAIR).out


def test_why_a_declaration_and_why_by_llvm_s_name(cli):
    assert "it is only declared" in cli("why - unknown nounwind", PAIR).out
    assert cli("why - é AANoFree --at p", PAIR).out.startswith("nofree_argument holds for %p")


def test_why_a_part(cli, demo):
    assert cli(f"why {demo} fees memory:write").out.startswith("memory (no writes) holds for fees")
    assert "return fees_collected;" in cli(f"why {demo} fees memory:read").out


def test_why_at_one_position_or_at_each(cli, demo):
    one = cli(f"why {demo} transfer nonnull --at %to").out
    assert one.startswith("nonnull holds for %to in transfer(")
    each = cli(f"why {demo} transfer nonnull").out
    assert one in each
    assert "nonnull holds for %from in" in each


@pytest.mark.parametrize(
    "last", ["declare void @last()\n", "define void @last() {\n  ret void\n}\n"]
)
def test_a_long_explanation_loses_its_middle(cli, last):
    short = cli("why - f0 nounwind", chain(100, last)).out
    assert "more steps" in short
    assert "for f100" in short
    assert "for f50" not in short
    assert "for f50" in cli("why - f0 nounwind --all", chain(100, last)).out


def test_graph_shows_what_the_chosen_facts_read(cli):
    text = chain(3, "declare void @last()\n")

    def functions(flags):
        return set(
            re.findall(r'"nounwind: no\\n(f\d)"', cli(f"graph - -a nounwind {flags}", text).out)
        )

    assert functions("-f f1") == {"f1", "f2", "f3"}
    assert functions("-f f1 --depth 0") == {"f1"}
    assert "live_blocks" in cli("graph - -f f1", text).out
    assert "live_blocks" not in cli("graph - -a nounwind", text).out
    assert "class=required" in cli("graph -", text).out
    assert "class=input" not in cli("graph -", text).out
    assert "class=input" in cli("graph - --inputs", text).out


HOSTILE = r'define void @"[bold]a\1B[2J\22\5C&lt;\FF\0Ab"() {' + "\n  ret void\n}\n"
SHOWN = r'[bold]a\1B[2J"\&lt;\FF\0Ab'


def test_a_name_stays_text(cli):
    assert SHOWN in cli("analyze -", HOSTILE).out
    assert (SHOWN, "function", "nounwind") in facts(cli, "-", HOSTILE)


def test_a_graph_never_replaces_its_module(cli, demo):
    assert "would overwrite the module" in cli(f"graph {demo} -o ./{demo}", status=2).err
    cli(f"opt {demo} -disable-output")


def test_graphviz_draws_a_name_as_it_is(cli, llvm):
    cli("graph - -a nounwind -o g.dot", HOSTILE)
    nodes = json.loads(llvm.run("dot", "-Tjson", "g.dot"))["objects"]
    assert SHOWN in [step.get("text") for node in nodes for step in node["_ldraw_"]]


@pytest.mark.parametrize("question", ["in_credit nounwind", "transfer memory", "transfer nosync"])
def test_each_step_about_code_with_debug_info_has_its_source_line(cli, demo, question):
    lines = [each.strip() for each in cli(f"why {demo} {question}").out.splitlines()]
    defined = ("in_credit", "transfer", "withdraw", "check_funds", "balance")
    followers = [
        following
        for line, following in zip(lines, [*lines[1:], ""], strict=True)
        if any(f" for {name}(" in line for name in defined) and "see above" not in line
    ]
    assert followers
    assert all(each.startswith("ledger.cpp:") for each in followers)


def test_a_stack_slot_has_the_line_of_its_variable(cli):
    events = Path(__file__).parents[2] / "examples" / "demo" / "events.ll"
    assert "events.c:33: int codes[2];" in cli(f"why {events} main nonnull --at %codes").out
