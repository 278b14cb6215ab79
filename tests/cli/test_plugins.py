import json
from pathlib import Path

import pytest
import yaml

LEAF = "define void @f() {\n  ret void\n}\n"

PLUGIN = '''
from attributor.engine import FLAG, attribute
from attributor.ir import SourceLocation
from attributor.passes import Option, Pass
from attributor.rewrites import Remark

def greet(module, context):
    message = context.options["greeting"] * context.options["greet-times"]
    context.remark(Remark("passed", "greet", "Said", "f", message, SourceLocation("it's: a.c", 3, 4)))
    context.remark(Remark("missed", "greet", "Unsaid", "true", "a: 'b' #c", None))
    context.remark(Remark("analysis", "other", "Seen", "7", "two\\nlines", None))

OPTIONS = [Option("greeting", str, "hi", "what to say"), Option("greet-times", int, 1, "how often")]
PASSES = (Pass("greet", greet, summary="Say hello", options=OPTIONS),)

@attribute(FLAG, positions=lambda program: program.module.functions)
def short(q, function):
    """The body is one block."""
    return len(function.blocks) == 1
'''


@pytest.fixture(autouse=True)
def greeter(install):
    points = "[attributor.passes]\nall = greeter:PASSES\n[attributor.attributes]\nshort = greeter:short\n"
    install("greeter", PLUGIN, points)


def test_list_shows_built_in_and_plugged_in(cli):
    rows = [line.split() for line in cli("list").out.splitlines()]
    assert ["greet", "greeter", "Say", "hello"] in rows
    assert ["-greeting=TEXT", "hi", "what", "to", "say"] in rows
    assert ["short", "greeter", "The", "body", "is", "one", "block."] in rows
    assert {"verify", "internalize", "attributor", "nounwind"} <= {row[0] for row in rows if row}
    assert "nounwind" not in cli("list passes").out


def test_an_attribute_works_in_every_command(cli):
    facts = json.loads(cli("analyze - --json", LEAF).out)["functions"][0]["facts"]
    assert "short" in [fact["attribute"] for fact in facts]
    assert cli("why - f short", LEAF).out.startswith("short holds for f")
    assert "short: yes" in cli("graph - -a short", LEAF).out


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ("", ""),
        ("-pass-remarks=^gr -greeting yo -greet-times=2", "remark: it's: a.c:3:4: yoyo\n"),
        ("-pass-remarks=other", ""),
        ("-pass-remarks-missed=.", "remark: <unknown>:0:0: a: 'b' #c\n"),
        ("-pass-remarks-analysis='greet|other'", "remark: <unknown>:0:0: two\\0Alines\n"),
    ],
)
def test_remarks_are_shown_by_kind_and_pass(cli, flags, shown):
    assert cli(f"opt -passes=greet {flags}", LEAF).err == shown


def test_remarks_as_yaml(cli):
    class Loader(yaml.SafeLoader):
        pass

    Loader.add_multi_constructor(
        "!", lambda loader, tag, node: (tag, loader.construct_mapping(node, True))
    )
    save = "opt -passes=greet -disable-output -pass-remarks-output=-"
    passed, missed, analysis = yaml.load_all(cli(save, LEAF).out, Loader)
    place = {"File": "it's: a.c", "Line": 3, "Column": 4}
    assert passed == (
        "Passed",
        {
            "Pass": "greet",
            "Name": "Said",
            "DebugLoc": place,
            "Function": "f",
            "Args": [{"String": "hi"}],
        },
    )
    assert missed == (
        "Missed",
        {"Pass": "greet", "Name": "Unsaid", "Function": "true", "Args": [{"String": "a: 'b' #c"}]},
    )
    assert analysis[1]["Function"] == "7"
    assert list(yaml.load_all(cli(f"{save} -pass-remarks-filter=oth", LEAF).out, Loader)) == [
        analysis
    ]


def test_llvm_reads_the_yaml(cli, llvm):
    cli("opt -passes=greet -pass-remarks-output=r.yaml", LEAF)
    assert Path("r.yaml").read_text().endswith("...\n# attributor format_version: 1\n")
    llvm.run("llvm-remarkutil-22", "yaml2bitstream", "r.yaml", "-o", "r.bin")
    assert llvm.run("llvm-remarkutil-22", "bitstream2yaml", "r.bin").count("--- !") == 3


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import absent_module", "absent_module"),
        ("raise SystemExit(3)", "SystemExit"),
        ("THING = 3", "found int"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_nothing(cli, install, code, cause):
    install(
        "broken",
        code,
        "[attributor.passes]\nabc = broken:THING\n[attributor.attributes]\nabc = broken:THING\n",
    )
    for command in ("list", "opt -passes=greet", "analyze -"):
        outcome = cli(command, LEAF)
        assert outcome.out
        assert outcome.err.startswith("attributor: warning: the plug-in 'abc' (broken:THING)")
        assert cause in outcome.err
    assert "broken:THING" in cli("opt -passes=abc", LEAF, status=2).err
    assert cli("opt -passes=attributor", LEAF).err == ""


def test_a_plugin_cannot_replace_a_built_in_pass(cli, install):
    code = "from attributor.passes import Pass\nP = Pass('verify', print, summary='Usurped')"
    install("usurper", code, "[attributor.passes]\nverify = usurper:P\n")
    outcome = cli("list passes")
    assert "Usurped" not in outcome.out
    assert "'verify' of usurper is hidden" in outcome.err
