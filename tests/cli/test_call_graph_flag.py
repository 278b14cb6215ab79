"""`--call-graph` and `call_graph=` reach every solve."""

import pytest

from attributor import AttributorError, parse_module, run_passes
from attributor.report import format_html

THROUGH_THE_HEAP = """
declare noalias ptr @malloc(i64)

define internal void @quiet() {
  ret void
}

define void @main() {
  %box = call ptr @malloc(i64 8)
  store ptr @quiet, ptr %box
  %callee = load ptr, ptr %box
  call void %callee()
  ret void
}
"""


def test_the_flag_changes_what_a_call_may_reach(cli):
    line = "analyze - -a call_targets --precision=quick"
    assert "@quiet" not in cli(line, THROUGH_THE_HEAP).out
    assert "@quiet" in cli(f"{line} --call-graph=points-to", THROUGH_THE_HEAP).out


def test_passes_are_given_the_call_graph(cli):
    line = "opt -passes=attributor --precision=quick"
    assert "void %callee()" in cli(line, THROUGH_THE_HEAP).out
    assert "void %callee()" not in cli(f"{line} --call-graph=points-to", THROUGH_THE_HEAP).out
    module = parse_module(THROUGH_THE_HEAP)
    run_passes(module, "attributor", precision="quick", call_graph="points-to")
    assert "void %callee()" not in module.text()


def test_the_explorer_is_given_the_call_graph():
    page = format_html(parse_module(THROUGH_THE_HEAP), call_graph="points-to")
    assert page != format_html(parse_module(THROUGH_THE_HEAP))


def test_another_call_graph_is_refused(cli):
    assert "invalid choice: types" in cli("analyze - --call-graph=types", status=2).err
    with pytest.raises(AttributorError, match="'values' or 'points-to'"):
        run_passes(parse_module(THROUGH_THE_HEAP), "verify", call_graph="types")
