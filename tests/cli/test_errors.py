from pathlib import Path

import pytest

LEAF = "define void @f() {\n  ret void\n}\n"

BAD_INPUTS = {
    "syntax": (b"define void @f() {\n  ret void void\n}\n", "in.ll:2:"),
    "type": (b"define i32 @f() {\n  ret i64 0\n}\n", "in.ll:2:"),
    "undefined": (b"define i32 @f() {\n  ret i32 %x\n}\n", "in.ll:2:"),
    "dominance": (
        b"define i8 @f() {\n  %a = add i8 %b, 1\n  %b = add i8 1, 1\n  ret i8 %a\n}\n",
        "in.ll:2:",
    ),
    "typed pointers": (b"declare void @f(i8*)\n", "in.ll:1:"),
    "truncated": (b"define void @f() {\n  ret vo", "in.ll:"),
    "empty": (b"", "in.ll"),
    "binary": (b"\x7fELF\x02\x01\x01\0\0\0\xff\x1b[2J", "in.ll"),
    "C source": (b"#include <stdio.h>\nint main(void) { return 0; }\n", "in.ll"),
}


@pytest.mark.parametrize(
    "command",
    ["opt -passes=attributor in.ll", "analyze in.ll", "why in.ll f nounwind", "graph in.ll"],
)
@pytest.mark.parametrize("fault", BAD_INPUTS)
def test_bad_input_gets_one_message_with_its_place(cli, command, fault):
    data, place = BAD_INPUTS[fault]
    Path("in.ll").write_bytes(data)
    outcome = cli(command, status=1)
    assert outcome.out == ""
    assert outcome.err.startswith(place)
    assert outcome.err.count("error:") == 1
    assert "\x1b" not in outcome.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("opt missing.ll", "missing.ll: error: cannot read: no such file"),
        ("opt .", ".: error: cannot read: is a directory"),
        ("opt -o no/out.ll", "no/out.ll: error: cannot write: no such file"),
        ("opt -pass-remarks-output=no/r.yaml", "no/r.yaml: error: cannot write"),
        ("opt -passes=internalize -internalize-public-api-file=api", "api: error: cannot read"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(cli, command, message):
    assert cli(command, LEAF, status=1).err.startswith(message)


def test_a_failure_leaves_the_old_output(cli):
    Path("out.ll").write_text("old")
    cli("opt -o out.ll", "define i32 @f() {\n  ret void\n}\n", status=1)
    assert Path("out.ll").read_text() == "old"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "name a command"),
        ("analyse x.ll", "did you mean 'analyze'"),
        ("opt -pases=verify", "did you mean '-passes'"),
        ("opt --internalize-public-api=f", "'--internalize-public-api-list'"),
        ("opt -internalize", "write -passes=internalize"),
        ("opt -passes=atributor", "did you mean 'attributor'"),
        ("opt -passes='module(verify'", "expected ',' or ')'"),
        ("opt -o", "-o needs a value"),
        ("opt -S=maybe", "takes true or false"),
        ("opt a.ll b.ll", "b.ll"),
        ("opt -j=many", "-j/--jobs takes an integer"),
        ("opt --llvm-version=12", "invalid choice: 12"),
        ("opt -attributor-max-iterations=many", "takes an integer"),
        ("opt -pass-remarks='('", "regular expression"),
        ("opt -data-layout=p:nonsense", "-data-layout: "),
        ("analyze", "FILE"),
        ("analyze ledger.ll -a nounwnd", "did you mean 'nounwind'"),
        ("analyze ledger.ll -f tranfser", "did you mean 'transfer'"),
        ("why ledger.ll transfer", "FACT"),
        ("why ledger.ll transfer nounwind:x", "has no parts"),
        ("why ledger.ll transfer memory:nowhere", "argmem"),
        ("why ledger.ll transfer nonnull --at %form", "did you mean '%from'"),
        ("why ledger.ll transfer nonnull --at %amount", "is not about %amount"),
        ("why ledger.ll fees nonnull", "is about nothing in fees()"),
        ("graph ledger.ll --depth=-1", "must not be negative"),
        ("list pases", "'passes'"),
    ],
)
def test_bad_usage_says_what_was_meant(cli, demo, command, message):
    outcome = cli(command, LEAF, status=2)
    assert outcome.out == ""
    assert outcome.err.startswith("attributor: error: ")
    assert message in outcome.err


@pytest.mark.parametrize("command", ["opt", "analyze", "why", "graph", "list"])
def test_help(cli, command):
    assert f"\n  {command} " in cli("--help").out
    assert cli(f"{command} -help").out.startswith(f"usage: attributor {command}")
    assert cli(f"help {command}").out == cli(f"{command} -h").out


def test_version(cli):
    assert cli("--version").out.startswith("attributor 0.")
