"""`attributor calls`, and `why` about a call's targets and a pointer's objects."""

import json
import re
import shutil
from pathlib import Path

import pytest

DEMO = Path(__file__).parents[2] / "examples" / "demo"

ODD = r"""
declare ptr @foreign()
declare !callback !0 void @broker(ptr, ptr)
@table = internal constant [2 x ptr] [ptr @"a\22\0A\1B[31m&lt;", ptr @_ZN2ns4takeEi]

define internal void @"a\22\0A\1B[31m&lt;"() {
  ret void
}
define internal void @_ZN2ns4takeEi(i32 %unused) {
  ret void
}
define internal void @work(ptr %p) {
  ret void
}
define void @pick(i64 %i) {
  %at = getelementptr inbounds ptr, ptr @table, i64 %i
  %f = load ptr, ptr %at
  call void %f()
  ret void
}
define void @outside() {
  %f = call ptr @foreign()
  call void %f()
  call void asm "nop", ""()
  call void @broker(ptr @work, ptr null)
  call void null()
  ret void
}
!0 = !{!1}
!1 = !{i64 0, i64 1, i1 false}
"""


@pytest.fixture
def events(tmp_path):
    for name in ("events.ll", "events.c"):
        shutil.copy(DEMO / name, tmp_path)
    return "events.ll"


def test_an_indirect_call_has_its_line_and_its_targets(cli, events):
    out, err = cli(f"calls {events} --whole-program --callees publish")[1:]
    assert out.splitlines()[:4] == [
        "publish",
        "  events.c:27:5: each->on_event(code);",
        "    -> beep",
        "    -> log_event",
    ]
    assert "unknown" not in out + err


def test_unknown_calls_are_said_with_what_would_help(cli, events):
    out, err = cli(f"calls {events}")[1:]
    assert "    -> log_event\n    -> unknown code\n" in out
    assert err.count("\n") == 1
    assert "--whole-program" in err
    assert cli("calls -", ODD).err == ""  # it has no main


def test_callers(cli, events):
    out = cli(f"calls {events} --whole-program --callers ascending").out
    assert "-> ascending  (called back by qsort)" in out
    assert "publish" not in out
    out = cli(f"calls {events} --callers beep").out
    assert "listeners->on_close();\n    -> unknown code\n" in out
    assert out.endswith("unknown code may call beep\n")


def test_marks_and_names(cli):
    out = cli("calls -", ODD).out
    assert "-> ns::take(int)  (another signature)" in out
    assert '-> a"\\0A\\1B[31m&lt;\n' in out
    assert "-> inline assembly" in out
    assert "-> work  (called back by broker)" in out
    assert "-> nothing" in out


def test_the_stand_in_target_is_put_in_words(cli):
    for flag in ("", "--json", "--dot"):
        assert "<unknown code>" not in cli(f"calls - --closed-world {flag}", ODD).out
    assert "-> other code: a library" in cli("calls - --closed-world", ODD).out


@pytest.mark.parametrize("flags", ["--call-graph=values", "--precision=quick", "--closed-world"])
@pytest.mark.parametrize("view", ["", "--json", "--dot", "--why work", "--why ns::take"])
def test_every_view_with_every_setting(cli, flags, view):
    assert cli(f"calls - {flags} {view}", ODD).out


def test_json(cli, events):
    cli(f"calls {events} --whole-program --json -o calls.json")
    document = json.loads(Path("calls.json").read_text())
    functions = {each["name"]: each for each in document["functions"]}
    assert document["format_version"] == 1
    (call,) = functions["publish"]["calls"]
    assert (call["kind"], call["targets"], call["rest"]) == (
        "indirect",
        ["beep", "log_event"],
        None,
    )
    assert call["location"] == {"file": "events.c", "line": 27, "column": 5}
    assert [each["broker"] for each in functions["main"]["calls"] if each["broker"]] == ["qsort"]
    assert functions["main"]["exposed"]
    assert not functions["beep"]["exposed"]
    assert not functions["qsort"]["defined"]


def test_dot_keeps_names_as_text(cli, llvm):
    dot = cli("calls - --dot", ODD).out
    assert r'label="a\"\\0A\\1B[31m&amp;lt;"' in dot
    if shutil.which("dot"):
        assert "ns::take(int)" in llvm.run("dot", "-Tsvg", stdin=dot)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("calls events.ll --callers bep", "did you mean 'beep'"),
        ("calls events.ll --json --dot", "cannot be given together"),
        ("calls events.ll --why beep --callers beep", "cannot be given together"),
        ("calls events.ll --at 27", "--at takes FILE:LINE"),
        ("calls events.ll --at events.c:999", "no instruction at events.c:999"),
        ("calls events.ll -o events.ll", "would overwrite the module"),
        ("calls - --whole-program", "needs a main"),
        ("what-if events.ll publish call_targets:beep", "has no parts"),
        ("why events.ll publish points_to:bep --at %1", "no object named 'bep'; did you mean"),
        ("why events.ll publish call_targets:beep --at :3", "is about nothing at :3"),
    ],
)
def test_bad_usage(cli, events, line, message):
    assert message in cli(line, ODD, status=2).err


def lines_in(text):
    """The source lines that an explanation quotes, without repeats."""
    return list(dict.fromkeys(map(int, re.findall(r"^    \w+\.c:(\d+)", text, re.M))))


@pytest.mark.parametrize("at", ["events.c:27", ":27", "events.c:27:5", "events.ll:66"])
def test_why_names_a_call_by_its_line(cli, events, at):
    flags = f"--at {at} --whole-program --call-graph=points-to"
    assert lines_in(cli(f"why {events} publish call_targets:beep {flags}").out) == [27, 19, 37]
    assert lines_in(cli(f"calls {events} --why beep {flags}").out) == [27, 19, 37]


@pytest.mark.parametrize("name", ["events.c:18", "%call", "'%call of @subscribe'"])
def test_why_a_pointer_may_point_to_an_allocation(cli, events, name):
    out = cli(f"why {events} publish points_to:{name} --at %each.0 --whole-program").out
    assert lines_in(out) == [26, 22, 18]


def test_why_does_not_name_the_rule_that_stands_in(cli, events):
    out = cli(f"why {events} publish call_targets:beep --whole-program --call-graph=points-to").out
    assert "may call @beep: it calls that pointer\n" in out


def test_why_not(cli, events):
    out = cli(f"calls {events} --whole-program --why flush_log --callees publish").out
    assert out == "none of the calls may reach flush_log\n"


def test_points_to_is_solved_only_if_it_is_named(cli, events):
    assert "points_to" in cli("list attributes").out
    assert "points_to" not in "".join(cli(f"analyze {events} --all -stats")[1:])
    assert "@beep" in cli(f"analyze {events} -a points_to -f subscribe").out


# A comment lists the chains that have its line, each with the line's place in the chain.
CHAINS = """\
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#define N __attribute__((noinline))
typedef void (*fn)(void);
struct ops { long n; fn run; long pad[4]; };
volatile int sink;
N void copied(void) { sink = 1; }
N void wrapped(void) { sink = 2; }
N void variadic(void) { sink = 3; }
N void initial(void) { sink = 4; }
N void grown(void) { sink = 5; }
N void lost(void) { sink = 6; }
struct ops *foreign(void);
struct ops table[2] = {{1, initial}};  // initial2
N void clone(struct ops *to, struct ops *from) { memcpy(to, from, sizeof *to); }  // copied2
N struct ops *make(void) {
  struct ops *o = malloc(sizeof *o);
  o->run = wrapped;  // wrapped3
  return o;
}
N void each(int n, ...) {
  va_list ap;
  va_start(ap, n);
  va_arg(ap, fn)();  // variadic1
  va_end(ap);
}
N void use(struct ops *o) { o->run(); }  // lost1
N void put(struct ops *o, fn f) { o->run = f; }  // lost4
int main(int argc, char **argv) {
  struct ops a, b;
  a.run = copied;  // copied3
  clone(&b, &a);
  b.run();  // copied1
  struct ops *made = make();  // wrapped2
  made->run();  // wrapped1
  each(1, variadic);  // variadic2
  table[argc].run();  // initial1
  struct ops *r = malloc(sizeof *r);
  r->run = grown;  // grown3
  r = realloc(r, 100 * argc);  // grown2
  r->run();  // grown1
  struct ops *theirs = foreign();  // lost3
  use(theirs);  // lost2
  put(theirs, lost);  // lost5
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_chains_in_compiled_programs(cli, llvm, level):
    Path("chains.c").write_text(CHAINS)
    llvm.run("clang-22", "-g", level, "-S", "-emit-llvm", "chains.c")
    marks = sorted(
        (found[1], found[2], number)
        for number, line in enumerate(CHAINS.splitlines(), 1)
        if (found := re.search(r"// (\D+)(\d)$", line))
    )
    for target in {name for name, _, _ in marks}:
        out = cli(f"calls chains.ll --whole-program --why {target}").out
        assert lines_in(out) == [number for name, _, number in marks if name == target], out
