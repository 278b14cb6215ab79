import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from attributor import read_module
from attributor.report import format_html
from attributor.report.page import document
from tests.report.pages import CONTROLS_SHOWN, HOSTILE, LEDGER, SCRIPT, data_of

PLUGIN = """
from attributor.attributes import flag_attribute
from attributor.passes import Option, Pass
from attributor.report import KernelView

@flag_attribute("short")
def short(q, function):
    return len(function.blocks) == 1

def rename(module, context):
    module.triple = context.options["to"]

PASS = Pass("retarget", rename, summary="", options=[Option("to", str, "", "")])
VIEW = KernelView(kernels=lambda program: program.definitions[:1], columns={"Short": short})
"""


def test_the_command_writes_the_page_that_python_gives(cli, demo):
    assert cli(f"explore {demo} -o report.html") == (0, "", "")
    assert Path("report.html").read_text() == format_html(read_module(demo))


def test_a_loaded_file_adds_attributes_passes_and_columns(cli, demo):
    Path("mine.py").write_text(PLUGIN)
    line = f"explore {demo} --load mine.py -a short -passes=retarget -to=elsewhere"
    data = data_of(cli(line).out)
    assert [each["name"] for each in data["attributes"]] == ["short"]
    assert data["kernels"]["headings"] == ["Short"]
    (section,) = data["changes"]["sections"]
    assert 'target triple = "elsewhere"' in [text for _, _, text in section["hunks"][0]]


def test_an_empty_module_and_an_empty_pipeline_give_a_page(cli):
    data = data_of(cli("explore - -passes=", "; nothing").out)
    assert (data["functions"], data["changes"]["pipeline"]) == ([], "")


def test_a_broken_view_is_named_and_left_out(cli, demo, install):
    install("badview", "VIEW = 3", "[attributor.kernel_views]\nbad = badview:VIEW\n")
    outcome = cli(f"explore {demo} -a nounwind -passes=")
    assert "the plug-in 'bad'" in outcome.err
    assert "the plug-in 'bad'" in data_of(outcome.out)["warnings"][0]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("-o ./ledger.ll", 2, "would overwrite the module"),
        ("-passes=atributor -o out.html", 2, "did you mean attributor"),
        ("-a nounwind -o missing/out.html", 1, "cannot write"),
    ],
)
def test_a_refusal_writes_nothing(cli, demo, flags, status, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in cli(f"explore {demo} {flags}", status=status).err.replace("'", "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("analyze - --all", 0),
        (f'why - "{SCRIPT}" nounwind', 0),
        (f'why - "{SCRIPT}" lds', 0),
        (f"why - '{CONTROLS_SHOWN}' nounwind --at %nothing", 2),
        ("opt - -disable-output -passes=amdgpu-lower-module-lds -pass-remarks=.", 0),
        ("graph - --inputs", 0),
    ],
)
def test_no_command_passes_a_control_character_on(cli, line, status):
    outcome = cli(line, HOSTILE, status=status)
    shown = outcome.out + outcome.err
    assert all(each.isprintable() for each in shown.split("\n"))
    assert r"\1B[2J\E2\80\AE\0A\FF" in shown.replace("\\\\", "\\")


def test_graphviz_draws_a_name_as_text(cli, llvm):
    drawn = llvm.run("dot", "-Tsvg", stdin=cli("graph - -a nounwind", HOSTILE).out)
    texts = [each.text for each in ElementTree.fromstring(drawn).findall(".//{*}text")]
    assert {SCRIPT, CONTROLS_SHOWN} <= set(texts)


def solved(data):
    """The functions in which each attribute was asked for."""
    found = {}
    for node in data["nodes"]:
        if node["listed"]:
            function = data["functions"][data["positions"][node["position"]]["function"]]
            found.setdefault(data["attributes"][node["attribute"]]["name"], set()).add(
                function["name"].partition("(")[0]
            )
    return found


def test_flags_bring_back_what_a_large_page_leaves_out(cli, demo, monkeypatch):
    whole = data_of(cli(f"explore {demo}").out)
    monkeypatch.setattr(document, "LARGE", 10)
    outcome = cli(f"explore {demo}")
    assert "captures" not in solved(data_of(outcome.out))
    assert "give -f NAME" in outcome.err
    assert solved(data_of(cli(f"explore {demo} -f withdraw").out))["captures"] == {"withdraw"}
    by_attribute = data_of(cli(f"explore {demo} -a captures -passes=attributor").out)
    assert solved(by_attribute) == {"captures": solved(whole)["captures"]}
    assert (by_attribute["changes"], by_attribute["omissions"]) == (whole["changes"], [])
    assert data_of(cli(f"explore {demo} --all").out) == whole


@pytest.mark.parametrize("name", ["jobs.ll", "ledger.ll"])
def test_the_findings_are_those_of_find(cli, name):
    path = LEDGER.with_name(name)
    shown = [
        f"{each['message']} [{each['rule']}]"
        for each in data_of(cli(f"explore {path} -a nounwind -passes=").out)["findings"]
    ]
    printed = cli(f"find {path}", status=3 * bool(shown)).out
    assert shown == re.findall(r"warning: in \S+: (.*)", printed)
