import sys
from pathlib import Path

import pytest

from attributor.cli.dispatch import COMMANDS

MODULE = """\
define i32 @main() {
  ret i32 1
}
define void @long() {
  br label %next
next:
  ret void
}
"""

MINE = '''\
from attributor.attributes import functions, nounwind
from attributor.engine import FLAG, attribute
from attributor.ir import ConstantInt
from attributor.passes import Option, Pass

@attribute(FLAG, positions=functions)
def short(q, function):
    """The body is one block."""
    return len(function.blocks) == 1

def set_status(module, context):
    context.solve(module, [short])
    for function in module.functions:
        if function.name == "main":
            ret = function.blocks[0].instructions[0]
            ret.set_operand(0, ConstantInt(function.return_type, context.options["status"]))

PASSES = [Pass("set-status", set_status, summary="Exit so", options=[Option("status", int, 0, "")])]
_PRIVATE = Pass("private", set_status, summary="")
'''


@pytest.fixture(autouse=True)
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_it(cli, command):
    Path("loud.py").write_text("print('loaded')")
    assert cli(f"{command} --load loud.py --help").out.startswith("loaded\nusage:")


def test_list_names_the_file_and_only_what_it_offers(cli):
    outcome = cli("list --load mine.py -load=./mine.py")
    rows = [line.split()[:2] for line in outcome.out.splitlines()]
    assert [row[0] for row in rows if "mine.py" in row] == ["set-status", "short"]
    assert ["-status=N", "0"] in rows
    assert outcome.err == ""


def test_an_attribute(cli):
    assert "short" in cli("analyze - --load mine.py", MODULE).out
    assert cli("why - long short --load mine.py", MODULE).out.startswith("short does not hold")
    assert "short: yes" in cli("graph - -a short --load mine.py", MODULE).out


def test_a_pass_and_its_flag_which_may_come_first(cli):
    assert "ret i32 7" in cli("opt -status 7 -passes=set-status --load mine.py", MODULE).out
    cli("run - --passes=set-status -status=9 --load mine.py", MODULE, status=9)


def test_a_value_or_an_operand_is_not_taken_for_the_flag(cli):
    assert cli("run - -- --load missing.py", MODULE, status=1).err == ""
    assert cli("opt -pass-remarks --load -", MODULE).out == MODULE


def test_nothing_stays_loaded(cli):
    path = list(sys.path)
    cli("list --load mine.py")
    assert (sys.path, "mine" in sys.modules) == (path, False)
    assert "short" not in cli("list").out
    assert not Path("__pycache__").exists()


@pytest.mark.parametrize("order", ["mine.py --load more.py", "more.py --load mine.py"])
def test_a_file_imports_the_one_beside_it(cli, order):
    Path("more.py").write_text("from mine import short, PASSES")
    outcome = cli(f"list --load {order}")
    assert (outcome.out.count("The body is one block"), outcome.err) == (1, "")


def test_a_file_named_like_a_library_hides_nothing(cli):
    Path("json.py").write_text(f"import json\nassert json.dumps(1)\n{MINE}")
    assert '"short"' in cli("analyze - --json --load json.py", MODULE).out


def test_a_loaded_name_wins_and_a_warning_says_so(cli):
    Path("mine.py").write_text(MINE.replace("def short", "def nounwind"))
    outcome = cli("why - long nounwind --load mine.py", MODULE)
    assert outcome.out.startswith("nounwind does not hold")
    assert "'nounwind' of attributor is hidden by that of mine.py" in outcome.err


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("x = 1\ndef f(:\n", "bad.py:2: warning: this plug-in is left out: SyntaxError"),
        ("\n\nimport absent", "bad.py:3: warning: this plug-in is left out: ModuleNotFoundError"),
        ("import sys\nsys.exit(0)", "bad.py:2: warning: this plug-in is left out: SystemExit"),
        ("import json\njson.loads('')", "bad.py:2: warning: this plug-in is left out: JSON"),
        ("import attributor.passes as p\np.Pass('a b', print, summary='')", "bad.py:2: warning"),
        ("\x7fELF\0", "bad.py: warning: this plug-in is left out: "),
        (
            "x = 1\ny = '\udce9'",
            "bad.py:2: warning: this plug-in is left out: SyntaxError: (unicode",
        ),
    ],
)
def test_a_broken_file_is_named_and_stops_nothing(cli, code, said):
    Path("bad.py").write_text(code, errors="surrogateescape")
    outcome = cli("opt --load bad.py --load mine.py -passes=set-status", MODULE)
    assert "ret i32 0" in outcome.out
    assert outcome.err.startswith(said)
    assert outcome.err.count("\n") == 1


def test_a_missing_file_is_an_error(cli):
    assert cli("list --load typo.py", status=1).err.startswith("typo.py: error: cannot read")


@pytest.mark.parametrize("command", ["analyze - -a short", "opt -passes=set-status"])
def test_a_rule_that_raises_is_located(cli, command):
    Path("mine.py").write_text(MINE.replace("function.blocks) ==", "function.blks) =="))
    place, line, note = cli(f"{command} --load mine.py", MODULE, status=1).err.splitlines()
    assert place.startswith("mine.py:9: error: AttributeError: ")
    assert line == "    return len(function.blks) == 1"
    assert note.endswith("in the rule of 'short' at @main")


def test_a_rule_that_makes_a_built_in_one_raise_is_located(cli):
    Path("mine.py").write_text(MINE.replace("len(function.blocks) == 1", "q.get(nounwind, 'f')"))
    assert cli("analyze - -a short --load mine.py", MODULE, status=1).err.startswith("mine.py:9: ")


def test_a_rule_whose_result_is_no_value_is_located(cli):
    wrong = MINE.replace("FLAG, attribute", "BitSet, attribute").replace("FLAG", "BitSet('a')")
    Path("mine.py").write_text(wrong.replace("len(function.blocks) == 1", "'many'"))
    assert "mine.py:6" in cli("analyze - -a short --load mine.py", MODULE, status=1).err


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("1 / 0", "mine.py:12: error: ZeroDivisionError"),
        ("raise SystemExit(0)", "mine.py:12: error: SystemExit"),
        ("set_status(module, context)", "mine.py:12: error: RecursionError"),
        ("context.wants_remarks('all')", "mine.py:12: note: raised from here"),
        (
            "module.function('long').blocks[1].instructions[0].erase()",
            "the pass 'set-status' of mine.py",
        ),
        ("raise MemoryError", "error: out of memory"),
    ],
)
def test_a_pass_that_fails_is_located_and_writes_nothing(cli, fault, said):
    Path("mine.py").write_text(MINE.replace("context.solve(module, [short])", fault))
    assert said in cli("opt -passes=set-status --load mine.py -o out.ll", MODULE, status=1).err
    assert not Path("out.ll").exists()


def test_an_installed_rule_that_raises_is_located(cli, install):
    code = MINE.replace("function.blocks) ==", "function.blks) ==")
    install("theirs", code, "[attributor.attributes]\nshort = theirs:short\n")
    assert "theirs.py:9: error: AttributeError" in cli("analyze - -a short", MODULE, status=1).err


def test_check_takes_passes_and_oracles(cli):
    Path("in.ll").write_text(MODULE)
    check = "check in.ll --count 1 --seed 0 --load mine.py"
    assert "no failure" in cli(f"{check} --passes set-status -status=1").out
    assert "FAILED refinement" in cli(f"{check} --passes set-status -status=2", status=1).out
    assert "mine.py must define ORACLES" in cli(f"{check} --attribute short").err
    Path("mine.py").write_text(MINE + "ORACLES = {short: lambda run, f, holds: run.calls_of(f)}")
    assert "FAILED soundness: short" in cli(f"{check} --attribute short", status=1).out


def test_stats_count_a_loaded_attribute(cli):
    err = cli("opt -passes=set-status,attributor -stats --load mine.py", MODULE).err
    heading, *rows, total = (line.split(maxsplit=4) for line in err.splitlines())
    assert heading == ["Nodes", "Runs", "Seconds", "Share", "Attribute"]
    runs = {row[4]: int(row[1]) for row in rows}
    assert (runs["short"], runs["nounwind"] > 0) == (2, True)
    assert int(total[1]) == sum(runs.values())
    assert " short\n" in cli("analyze - -stats --load mine.py", MODULE).err


def test_time_passes_lists_each_stage(cli):
    outcome = cli("opt -passes=set-status,attributor -time-passes --load mine.py", MODULE)
    rows = [line.split() for line in outcome.err.splitlines()[1:]]
    assert [row[3] for row in rows] == [
        "read",
        "verify",
        "set-status",
        "attributor",
        "write",
        "total",
    ]
    assert float(rows[-1][0]) == pytest.approx(sum(float(row[0]) for row in rows[:-1]), abs=0.005)
    assert outcome.out == cli("opt -passes=set-status,attributor --load mine.py", MODULE).out


def test_a_pass_learns_which_remarks_are_wanted(cli):
    ask = "print(*filter(context.wants_remarks, ['passed', 'missed', 'analysis']))"
    Path("mine.py").write_text(MINE.replace("context.solve(module, [short])", ask))
    opt = "opt -passes=set-status --load mine.py -disable-output"
    assert cli(opt, MODULE).out == "\n"
    assert cli(f"{opt} -pass-remarks-missed=.", MODULE).out == "missed\n"
    assert cli(f"{opt} -pass-remarks-output=r.yaml", MODULE).out == "passed missed analysis\n"


def test_check_ends_when_a_worker_is_killed(cli):
    Path("in.ll").write_text(MODULE)
    die = "import os; os.getpid() == PARENT or os.kill(os.getpid(), 9)"
    code = MINE.replace("context.solve(module, [short])", die)
    Path("mine.py").write_text(f"{code}import os\nPARENT = os.getpid()")
    check = "check in.ll --count 1 -j2 --load mine.py --passes set-status"
    assert "in.ll, seed 5: its worker was killed" in cli(f"{check} --seed 5", status=1).err


def test_a_value_that_keeps_falling_is_warned_of(cli, tmp_path):
    (tmp_path / "tall.py").write_text(
        "from attributor.attributes import functions\n"
        "from attributor.engine import BoundedInteger, attribute\n"
        "@attribute(BoundedInteger(best=0, worst=9000), positions=functions)\n"
        "def depth(q, function):\n"
        "    return q.get(depth, function) + 1 if function.name == 'main' else 0\n"
    )
    told = cli("analyze --load tall.py -a depth -", stdin=MODULE).err
    assert told.startswith("attributor: warning: 'depth' at @main has fallen over 8,192 times")
