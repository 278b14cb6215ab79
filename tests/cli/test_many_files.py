import os
from pathlib import Path

import pytest

# Each file's first function says what the pass is to do with it.
ACTS = """\
import os, signal, time
from attributor.passes import Pass

def wait_for(path):
    end = time.monotonic() + 60
    while not os.path.exists(path):
        assert time.monotonic() < end
        time.sleep(0.01)

def act(module, context):
    name = module.functions[0].name
    context.warn(f"saw {name}")
    if name == "late":
        wait_for("out/c.ll")
    elif name == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    elif name == "exits":
        os._exit(0)
    elif name == "raises":
        raise KeyError(name)

ACT = Pass("act", act, summary="")
"""


def leaf(name):
    return f"define void @{name}() {{\n  ret void\n}}\n"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "sub").mkdir()
    for path in ("a.ll", "b.ll", "c.ll", "sub/a.ll"):
        (tmp_path / path).write_text(leaf(path[0]))
    (tmp_path / "acts.py").write_text(ACTS)


@pytest.mark.parametrize("jobs", ["", "-j", "-j1", "-j 3", "--jobs=2"])
def test_each_output_is_that_of_a_run_alone(cli, jobs):
    assert cli(f"opt -passes=attributor {jobs} a.ll b.ll c.ll -o out/")[1:] == ("", "")
    for name in ("a.ll", "b.ll", "c.ll"):
        assert Path("out", name).read_text() == cli(f"opt -passes=attributor {name}").out


def test_patterns_name_modules_and_remarks(cli):
    cli("opt a.ll sub/a.ll -o 'new/{dir}/{stem}.opt.ll' -pass-remarks-output='{dir}/{name}.yaml'")
    assert Path("new/a.opt.ll").read_text() == leaf("a")
    assert Path("new/sub/a.opt.ll").read_text() == leaf("s")
    assert Path("sub/a.ll.yaml").exists()


def test_one_file_is_named_the_same_way(cli):
    cli("opt b.ll -o out/")
    cli("opt b.ll -o sub")
    assert Path("out/b.ll").read_text() == Path("sub/b.ll").read_text() == leaf("b")


def test_in_place(cli):
    cli("opt -passes=attributor a.ll sub/a.ll -o '{dir}/{name}'")
    assert "nounwind" in Path("sub/a.ll").read_text()


def test_bitcode(cli, llvm):
    llvm.need("llvm-as-22")
    cli("opt a.ll b.ll -o '{stem}.bc'")
    assert "@b()" in llvm.run("llvm-dis-22", "b.bc", "-o", "-")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.ll b.ll", "each need an output: give -o a folder"),
        ("a.ll b.ll -o one.ll", "each need an output"),
        ("a.ll b.ll -o out/ -pass-remarks-output=r.yaml", "give -pass-remarks-output a pattern"),
        ("a.ll sub/a.ll -o out/", "out/a.ll would be written both for a.ll and for sub/a.ll"),
        ("a.ll b.ll -o .", "would replace a.ll"),
        ("b.ll sub/a.ll -o '{stem}.ll' a.ll", "would replace the input a.ll"),
        ("a.ll -pass-remarks-output=./a.ll", "would replace the input ./a.ll"),
        ("a.ll -o b.ll -pass-remarks-output=./b.ll", "its remarks would both go to ./b.ll"),
        ("a.ll a.ll -o out/", "a.ll is given twice"),
        ("a.ll -o 'out/{stem}.{ext}'", "but not {ext}"),
        ("a.ll - -o out/", "standard input cannot"),
        ("-o '{stem}.ll'", "standard input has no name"),
        ("a.ll b.ll -o out/ -j0", "at least 1"),
    ],
)
def test_names_that_would_lose_a_file_are_refused_first(cli, words, message):
    before = sorted(Path().rglob("*"))
    assert message in cli(f"opt -passes=attributor {words}", status=2).err
    assert (sorted(Path().rglob("*")), Path("a.ll").read_text()) == (before, leaf("a"))


def test_files_run_at_once_and_messages_keep_their_order(cli):
    Path("a.ll").write_text(leaf("late"))  # ends only after the last file is written
    assert cli("opt --load acts.py -passes=act -j2 a.ll b.ll c.ll -o out/").err.splitlines() == [
        "a.ll: warning: saw late",
        "b.ll: warning: saw b",
        "c.ll: warning: saw c",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("define i32 @f() {\n  ret void\n}\n", "b.ll:2:"),
        (None, "b.ll: error: cannot read"),
        (leaf("killed"), "b.ll: error: its worker was killed by SIGKILL"),
        (leaf("exits"), "b.ll: error: its worker ended with status 0"),
        (
            leaf("raises"),
            "acts.py:20: error: KeyError: 'raises'\n    raise KeyError(name)\nb.ll: note: ",
        ),
    ],
)
def test_one_bad_file_does_not_lose_the_others(cli, text, said):
    Path("b.ll").write_text(text) if text else Path("b.ll").unlink()
    Path("out").mkdir()
    Path("out/b.ll").write_text("old")
    err = cli("opt --load acts.py -passes=act a.ll b.ll c.ll -o out", status=1).err
    assert said in err
    assert "1 of 3 files failed" in err
    assert [each.read_text() for each in sorted(Path("out").iterdir())] == [
        leaf("a"),
        "old",
        leaf("c"),
    ]


def test_an_output_that_cannot_be_written_does_not_lose_the_others(cli):
    Path("out/a.ll").mkdir(parents=True)
    assert "out/a.ll: error: cannot write" in cli("opt a.ll b.ll -o out", status=1).err
    assert Path("out/b.ll").read_text() == leaf("b")


def test_without_fork_the_files_take_turns(cli, monkeypatch):
    monkeypatch.setattr("multiprocessing.get_all_start_methods", lambda: ["spawn"])
    monkeypatch.delattr(os, "fork")
    cli("opt a.ll missing.ll b.ll -o out/", status=1)
    assert sorted(os.listdir("out")) == ["a.ll", "b.ll"]


def test_costs_are_summed_over_the_workers(cli):
    def runs(files):
        err = cli(f"opt -passes=attributor -stats -time-passes -disable-output {files}").err
        assert " attributor\n" in err
        return int(err.splitlines()[-1].split()[1])

    assert runs("a.ll b.ll c.ll") == 3 * runs("a.ll") > 0
