"""`attributor find`: its diagnostics, its SARIF and its exit status."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from tests.cli.sarif import checked_sarif
from tests.documents import ROOT

FOUND = 3
JOBS = ROOT / "examples/demo/jobs.ll"
TWICE = """declare void @free(ptr)
define void @release(ptr %p) {
  call void @free(ptr %p)
  ret void
}
define void @f(ptr %p) {
  call void @release(ptr %p)
  store i8 0, ptr %p
  call void @free(ptr %p)
  ret void
}
"""


def results_of(text):
    return checked_sarif(text)["runs"][0]["results"]


def test_without_debug_info_the_lines_are_those_of_the_ir(cli):
    Path("in.ll").write_text(TWICE)
    done = cli("find in.ll --rule use-after-free", status=FOUND)
    assert done.out == (
        "in.ll:8: warning: in f: the block is used after it is freed [use-after-free]\n"
        "    store i8 0, ptr %p\n"
        "in.ll:7: note: release is called\n"
        "in.ll:3: note:   it is freed by free\n"
        "in.ll:4: note:   release returns\n"
        "in.ll:8: note: the block is used after it is freed\n"
    )
    assert done.err == "1 finding\n"


def test_the_rules_can_be_chosen(cli):
    assert cli("find -", TWICE, status=FOUND).out.count("warning:") == 2
    assert cli("find - -r taint,leak -r lock --closed-world", TWICE) == (0, "", "")
    assert "did you mean 'leak'?" in cli("find - -r leek", TWICE, status=2).err


def test_the_sarif_has_the_path_as_a_code_flow(cli):
    assert "warning:" in cli(f"find {JOBS} --sarif out.sarif", status=FOUND).out
    log = checked_sarif(Path("out.sarif").read_text())
    assert log["version"] == "2.1.0"
    rules = [each["id"] for each in log["runs"][0]["tool"]["driver"]["rules"]]
    assert rules == ["taint", "use-after-free", "double-free", "leak", "file", "lock"]
    first = log["runs"][0]["results"][0]
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "jobs.c"},
        "region": {"startLine": 14, "startColumn": 43},
    }
    steps = first["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [
        (each["location"]["physicalLocation"]["region"]["startLine"], each["nestingLevel"])
        for each in steps
    ] == [(15, 0), (10, 1), (11, 1), (15, 0), (14, 1)]


def test_a_clean_module_has_a_log_with_no_results(cli):
    assert results_of(cli("find - --sarif -", "declare void @f()").out) == []


def test_a_limit_that_is_reached_is_told(cli):
    stores = "".join(
        f"  %c{n} = getelementptr ptr, ptr %p, i32 {n}\n  store ptr %text, ptr %c{n}\n"
        for n in range(100)
    )
    crowded = f"""declare ptr @getenv(ptr)
    define void @f(ptr %p) {{
      %text = call ptr @getenv(ptr null)
      {stores} ret void
    }}"""
    done = cli("find - --sarif -", crowded)
    said = "a limit on facts or contexts was reached in @f, so a bug may be missed"
    assert done.err == f"attributor: warning: {said}\n"
    (invocation,) = checked_sarif(done.out)["runs"][0]["invocations"]
    assert invocation["toolExecutionNotifications"] == [
        {"level": "warning", "message": {"text": said}}
    ]


def test_a_limit_on_contexts_names_the_callee(cli):
    callers = "".join(
        f"""define void @caller{n}(ptr %p) {{
          %text = call ptr @getenv(ptr null)
          %cell = getelementptr ptr, ptr %p, i32 {n}
          store ptr %text, ptr %cell
          call void @popular(ptr %p)
          ret void
        }}\n"""
        for n in range(300)
    )
    module = f"declare ptr @getenv(ptr)\ndefine void @popular(ptr %p) {{ ret void }}\n{callers}"
    assert "was reached in @popular, so" in cli("find - -r taint", module).err


OWN = r"""
from attributor.dataflow import Finding, Step, checker

@checker("mine")
def mine(q, function):
    '''Each {function}.'''
    if function.name == "f":
        yield Finding("mine", function, "[a](b) {0} \\ \x1b[2J\n", [Step(None, "[1](2)")])
        yield Finding("mine", None, "nowhere")
"""


def test_a_loaded_checker_runs_and_its_text_stays_text(cli):
    Path("own.py").write_text(OWN)
    Path("a b:#?.ll").write_text(TWICE)
    shown = cli("find 'a b:#?.ll' --load own.py -r mine --sarif out", status=FOUND).out
    assert "a b:#?.ll:6: warning: in f: [a](b) {0} \\ \\1B[2J\\0A [mine]\n" in shown
    log = checked_sarif(Path("out").read_text())["runs"][0]
    assert log["tool"]["driver"]["rules"][0]["shortDescription"]["text"] == "Each {{function}}."
    nowhere, result = log["results"]
    assert result["message"]["text"] == r"\[a\](b) {{0}} \\ \\1B\[2J\\0A"
    (step,) = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert step["location"]["message"]["text"] == r"\[1\](2)"
    uri = urlsplit(nowhere["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
    assert (uri.scheme, unquote(uri.path), uri.query, uri.fragment) == ("", "a b:#?.ll", "", "")


def test_the_example_takes_the_place_of_the_built_in_rule(cli):
    shown = cli(f"find {JOBS} --load {ROOT}/examples/taint.py", status=FOUND).out
    assert [line for line in shown.split("\n") if "warning" in line] == [
        "jobs.c:14:43: warning: in launch: the environment reaches system [taint]",
        "jobs.c:29:3: warning: in page: the environment reaches system [taint]",
    ]


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("in.ll --sarif in.ll", 2, "would overwrite the module"),
        ("in.ll --sarif no/out", 1, "cannot write"),
        ("broken.ll --sarif out", 1, "error:"),
        ("in.ll --sarif out --load fails.py", 1, "fails.py:2: error: ZeroDivisionError"),
    ],
)
def test_a_failure_leaves_the_files_as_they_were(line, status, said, cli):
    files = {
        "in.ll": TWICE,
        "broken.ll": TWICE.replace("ret void", "ret", 1),
        "fails.py": "from attributor.dataflow import checker\nx = checker('x')(lambda q, f: 1 / 0)",
        "out": "old",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    assert said in cli(f"find {line}", status=status).err
    assert {name: Path(name).read_text() for name in os.listdir()} == files
