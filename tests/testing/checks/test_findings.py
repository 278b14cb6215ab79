"""Checkers against the bugs that runs show."""

import pytest

from attributor import AttributorError, parse_module, solve
from attributor.checkers import BUILT_IN, HEAP, TAINT
from attributor.dataflow import Checker, Finding, collect_findings
from attributor.testing import CheckFailed, check_findings


def silent(name, rule):
    return Checker(name, {rule: "Nothing."}, lambda q, function: ())


@pytest.mark.parametrize("checker", BUILT_IN, ids=lambda each: each.name)
def test_a_built_in_checker_misses_no_bug(checker):
    assert check_findings(checker, count=15)["bugs in runs"]


def test_a_missed_bug_is_reduced_to_calls_that_the_library_allows():
    with pytest.raises(CheckFailed) as raised:
        check_findings(silent("lock", "lock"))
    (failure,) = raised.value.failures
    assert failure.title == "findings: lock"
    assert "call ptr @new_mutex()" in failure.module
    assert sum(map(bool, failure.module.splitlines())) <= 25


def test_a_finding_must_be_where_the_oracle_says():
    def at_the_function(q, function):
        yield Finding("taint", function, "somewhere")

    source = """declare ptr @getenv(ptr)
    declare i32 @system(ptr)
    define void @f(ptr %name) {
      %text = call ptr @getenv(ptr %name)
      call i32 @system(ptr %text)
      ret void
    }"""
    check_findings(TAINT, modules=source, count=1)
    with pytest.raises(CheckFailed, match=r"no finding of the rule 'taint' at `.*@system"):
        check_findings(Checker("taint", {"taint": ""}, at_the_function), modules=source, count=1)


def test_what_unknown_code_does_is_not_held_against_a_checker():
    source = """declare ptr @malloc(i64)
    declare void @free(ptr)
    declare void @unknown(ptr)
    define void @f() {
      %block = call ptr @malloc(i64 8)
      call void @unknown(ptr %block)
      call void @free(ptr %block)
      ret void
    }"""
    with pytest.raises(AttributorError, match="the oracle of 'heap' saw no bug"):
        check_findings(HEAP, modules=source, count=60)


@pytest.mark.parametrize(
    ("oracle", "message"),
    [
        (None, "'mine' needs an oracle"),
        (lambda run: (), "the check tested nothing"),
        (lambda run: [Finding("other", None, "")], "'mine' has no rule 'other'"),
    ],
)
def test_mistakes_are_named(oracle, message):
    with pytest.raises(AttributorError, match=message):
        check_findings(silent("mine", "rule"), oracle, modules="define void @f() { ret void }")


def test_a_caller_that_cannot_be_reached_is_left_out():
    module = parse_module("""@flag = global i32 0
    declare ptr @malloc(i64)
    declare void @free(ptr)
    define void @f() {
      ret void
    dead:
      call void @twice()
      ret void
    }
    define void @twice() {
      %block = call ptr @malloc(i64 8)
      %flag = load i32, ptr @flag
      call void @free(ptr %block)
      %is_due = icmp eq i32 %flag, 0
      br i1 %is_due, label %again, label %done
    again:
      call void @free(ptr %block)
      ret void
    done:
      ret void
    }""")
    assert [each.rule for each in collect_findings(solve(module, []), [HEAP])] == ["double-free"]
