"""What the explorer's page holds. test_browser.py tests what it does."""

import re

import pytest

import attributor
from attributor import AttributorError, parse_module, read_module
from attributor.attributes import align, functions, memory, nounwind, willreturn
from attributor.engine import FLAG, Map, Monitor, attribute
from attributor.passes import Pass
from attributor.report import format_html
from tests.report.pages import KERNELS, LEDGER, data_of

PAIR = "define void @f() {\n  call void @g()\n  ret void\n}\n\ndeclare void @g()\n"


def chain(data, node):
    """The first question about a node, followed while it has one cause."""
    following = {link["step"]: link["next"] for link in data["links"]}
    step = next(each["step"] for each in data["questions"] if each["node"] == node)
    while step is not None:
        row = data["steps"][step]
        texts = (row["claim"], row["verdict"], row["reason"])
        yield tuple(None if text < 0 else data["strings"][text] for text in texts)
        step = following.get(step)


def test_each_loss_has_the_chain_that_why_gives():
    module, chosen = read_module(LEDGER), [nounwind, willreturn, memory]
    data = data_of(format_html(module, chosen, passes=""))
    solution = attributor.solve(module, chosen)
    compared = 0
    for number, node in enumerate(data["nodes"]):
        if node["listed"]:
            function = module.functions[data["positions"][node["position"]]["function"]]
            why = solution.why(chosen[node["attribute"]], function)
            if not why.holds:
                expected = [(step.claim, step.verdict) for step in why.steps]
                assert [step[:2] for step in chain(data, number)] == expected
                compared += 1
    assert compared > 10


def test_the_last_event_of_a_fact_settles_it_at_its_value():
    data = data_of(format_html(read_module(LEDGER), passes=""))
    last = {event["node"]: (event["kind"], event["value"]) for event in data["events"]}
    assert last == {number: (4, node["value"]) for number, node in enumerate(data["nodes"])}


def test_the_reasons_of_a_long_chain_are_shared():
    calls = (f"define void @f{n}() {{\n call void @f{n + 1}()\n ret void\n}}\n" for n in range(200))
    module = parse_module("".join(calls) + "declare void @f200()")
    data = data_of(format_html(module, [nounwind], passes=""))
    assert len(list(chain(data, 0))) == 201
    assert len(data["steps"]) <= 2 * len(data["nodes"])


@pytest.mark.parametrize("text", [LEDGER.read_text(), KERNELS], ids=["ledger", "kernels"])
def test_the_diff_is_what_the_passes_do_to_a_copy(text):
    module = parse_module(text)
    changes = data_of(format_html(module, [nounwind]))["changes"]
    assert module.revision == 0
    attributor.run_passes(module, changes["pipeline"])
    rows = [row for section in changes["sections"] for hunk in section["hunks"] for row in hunk]
    removed, added = {old for old, new, _ in rows if not new}, [t for old, _, t in rows if not old]
    kept = [line for number, line in enumerate(text.split("\n"), 1) if number not in removed]
    assert added
    shown, written = (
        sorted(line for line in lines if line and not line.startswith(";"))
        for lines in (kept + added, module.text().split("\n"))
    )
    assert shown == written


def test_the_passes_may_leave_nothing():
    module = parse_module("define internal void @f() {\n  ret void\n}\n")
    assert data_of(format_html(module, []))["changes"]["sections"][0]["status"] == "removed"


def test_the_passes_of_the_kernels_are_the_default():
    pipeline = data_of(format_html(parse_module(KERNELS), []))["changes"]["pipeline"]
    assert pipeline == "openmp-opt,attributor,amdgpu-attributor,amdgpu-lower-module-lds"


def test_a_pass_that_refuses_leaves_the_facts_and_the_earlier_changes():
    def refuse(module, context):
        raise module.error("not today", at=module.function("f"))

    step = Pass("refuse", refuse, summary="")
    module = parse_module("define void @f() {\n  ret void\n}\n")
    data = data_of(format_html(module, passes="attributor,refuse", extra_passes=[step]))
    assert data["warnings"] == ["the diff stops at a pass that refuses the module: not today"]
    assert data["changes"]["sections"][0]["name"] == "f"
    assert data["nodes"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "edit"])
def test_a_place_is_the_line_that_the_page_shows(end):
    module = parse_module(PAIR if end == "edit" else PAIR.replace("\n", end))
    if end == "edit":
        module.triple = "x86_64-unknown-linux-gnu"
    data = data_of(format_html(module, [nounwind], passes=""))
    places = [data["positions"][step["at"]] for step in data["steps"] if step["at"] >= 0]
    assert {"  call void @g()", "declare void @g()"} <= {data["lines"][p["line"]] for p in places}
    first, last = (data["functions"][0][key] for key in ("first", "last"))
    assert data["lines"][first : last + 1] == PAIR.split("\n")[:4]


def test_values_and_places_need_not_be_hashable():
    @attribute(Map(FLAG), positions=functions)
    def table(q, function):
        return q.blame({"key": False}, "it is listed", at=["somewhere"])

    data = data_of(format_html(parse_module(PAIR), [table], passes=""))
    assert list(chain(data, 0)) == [("table", "is {key: no}", "it is listed")]


def test_a_stopped_solve_is_marked():
    module = parse_module(PAIR)
    assert data_of(format_html(module, [nounwind]))["complete"]
    assert not data_of(format_html(module, [nounwind], monitor=Monitor(timeout=0)))["complete"]


def test_the_page_is_one_reproducible_file():
    page = format_html(parse_module(PAIR, "caf\u00e9<b>.ll"))
    assert page == format_html(parse_module(PAIR, "caf\u00e9<b>.ll"))
    assert page.isascii()
    assert "<title>caf&#233;&lt;b&gt;.ll" in page
    assert "content=\"default-src 'none';" in page
    assert not re.search(r"\b(src|href)=|url\(|@import", page)
    assert data_of(page)["format_version"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"passes": "atributor"}, "there is no pass named 'atributor'"),
        ({"attributes": align}, "attributes must be a list of Attribute"),
        ({"attributes": ["align"]}, "each of attributes must be of type Attribute"),
        ({"virtual_uses_of": []}, "virtual_uses_of must be of type Callable"),
        ({"options": {"nonsense": 1}}, "no pass has an option named 'nonsense'"),
    ],
)
def test_a_slip_is_named(arguments, message):
    with pytest.raises(AttributorError, match=message):
        format_html(parse_module(PAIR), **arguments)
