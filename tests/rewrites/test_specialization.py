"""Which functions get copies for constants, and that the copies compute the same."""

import pytest

from attributor import ir, parse_module, run_passes
from attributor.engine import VirtualUse
from attributor.interpreter import run
from attributor.rewrites import specialization, worth
from attributor.testing import check_pass

SOURCE = """
#define MIX(x) x = (x ^ x >> 3) * 31 + 7
#define FOUR(code) code; code; code; code
static unsigned scale(unsigned x, int mode, int shift) {
  if (mode == 1) x += 3;
  if (mode > 4) x ^= 9;
  if (shift) x <<= 1;
  FOUR(FOUR(MIX(x)));
  return x;
}
static unsigned wrapper(unsigned x, int mode) { return scale(x, mode, 0) + 1; }
static unsigned search(unsigned x, int n, int fast) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      if (fast && x % 3) continue;
      FOUR(FOUR(MIX(x)));
    }
  return x;
}
volatile int five = 5;
int main(void) {
  unsigned x = scale(1, five, five) + wrapper(2, five) + scale(3, 6, 1);
  for (int i = 0; i < five; i++) x = wrapper(x, 1);
  x = search(x, five, five > 2);
  return search(x, five, five > 7) % 251;
}
"""


def specialized(module, **settings):
    remarks = run_passes(module, "attributor,verify", **settings).remarks
    return [each.message for each in remarks if each.name == "Specialized"]


@pytest.mark.parametrize("debug", [[], ["-g"]])
@pytest.mark.parametrize("before", ["verify", "sroa"])
def test_calls_in_loops_and_flags_in_loops_get_copies(before, debug, llvm):
    flags = ["-O2", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", *debug]
    text = llvm.run("clang-22", *flags, "-xc", "-", "-S", "-emit-llvm", "-o", "-", stdin=SOURCE)
    module = parse_module(llvm.run("opt-22", "-S", f"-passes={before}", stdin=text))
    expected = run(module, "main").value
    assert sorted(specialized(module)) == [
        "calls of @scale with %mode = 1 and %shift = 0 go to a copy",
        "calls of @search with %fast = 0 go to a copy",
        "calls of @search with %fast = 1 go to a copy",
        "calls of @wrapper with %mode = 1 go to a copy",
    ]
    assert module.symbol("search") is None
    assert len(module.function("scale").uses) == 3
    assert run(parse_module(llvm.verify(module.text())), "main").value == expected


WORK = "call void @effect(i32 0)\n" * 50
FLAGGED = """
declare void @effect(i32)
declare i1 @coin()
declare void @take(ptr)
declare i32 @personality(...)
define {linkage} void @f(i1 {promise} %flag) {attributes} {{
entry:
  {work}
  br label %outer
outer:
  br label %inner
inner:
  %picked = select i1 %flag, i32 1, i32 2
  call void @effect(i32 %picked)
  %again = call i1 @coin()
  br i1 %again, label %inner, label %latch
latch:
  %more = call i1 @coin()
  br i1 %more, label %outer, label %end
end:
  ret void
}}
define void @caller(i1 %flag) {of_caller} {{
  {call}
  ret void
}}
"""
PLAIN = {
    "linkage": "internal",
    "promise": "noundef",
    "attributes": "",
    "work": WORK,
    "of_caller": "",
    "call": "call void @f(i1 %flag)",
}
NOT_COPIED = {
    "small enough to inline": {"work": ""},
    "the flag may be undef": {"promise": ""},
    "visible": {"linkage": ""},
    "address taken": {"call": "call void @f(i1 %flag)  call void @take(ptr @f)"},
    "optsize": {"attributes": "optsize"},
    "optsize caller": {"of_caller": "optsize"},
    "optnone caller": {"of_caller": "noinline optnone"},
    "convergent": {"attributes": "convergent", "work": WORK.replace(")", ") convergent")},
    "noduplicate": {"attributes": "noduplicate"},
    "musttail": {"call": "musttail call void @f(i1 %flag)"},
    "bundle": {"call": 'call void @f(i1 %flag) [ "deopt"() ]'},
    "assembly": {"work": WORK + 'call void asm sideeffect "once:", ""()'},
}


def module_with(**changes):
    return parse_module(FLAGGED.format_map(PLAIN | changes))


def test_an_invoke_branches_on_the_flag(llvm):
    call = """invoke void @f(i1 %flag) to label %next unwind label %pad
    pad:
      %caught = landingpad { ptr, i32 } cleanup
      resume { ptr, i32 } %caught
    next:"""
    module = module_with(call=call, of_caller="personality ptr @personality")
    assert len(specialized(module)) == 2
    assert llvm.verify(module.text()).count("invoke void @f.specialized") == 2


@pytest.mark.parametrize("changes", NOT_COPIED.values(), ids=NOT_COPIED)
def test_a_function_that_is_not_copied_for_its_flag(changes):
    assert specialized(module_with(**changes)) == []


def test_a_function_with_a_virtual_use_is_not_copied():
    module = module_with()
    use = VirtualUse(module.function("f"), lambda q: True, "a later pass needs it")
    assert specialized(module, virtual_uses=[use]) == []


@pytest.mark.parametrize(("allowance", "copies"), [(0, 0), (50, 0), (70, 2)])
def test_the_growth_is_limited(allowance, copies):
    options = {"attributor-max-specialized-size": allowance}
    assert len(specialized(module_with(), options=options)) == copies


def test_a_body_that_the_linker_may_replace_is_not_copied():
    call = "call void @f(i1 true)  call void @f(i1 %flag)"
    assert len(specialized(module_with(linkage="", call=call))) == 1
    assert specialized(module_with(linkage="weak", call=call)) == []


def test_generated_programs_do_the_same_when_every_constant_gets_a_copy(monkeypatch):
    monkeypatch.setattr(worth, "_MOST_INLINED", 0)
    monkeypatch.setattr(specialization, "_MOST_PER_TEST", 10**6)
    copies = []

    def optimise(module: ir.Module):
        copies.extend(specialized(module))

    check_pass(optimise, count=40, seed=0)
    assert copies


def test_a_module_for_a_gpu_gets_no_copies():
    text = 'target triple = "amdgcn-amd-amdhsa"' + FLAGGED.format_map(PLAIN)
    assert specialized(parse_module(text)) == []


@pytest.mark.parametrize("handler", ["", "catch (...) { effect(0); }"], ids=["call", "invoke"])
def test_a_variable_has_its_value_during_a_call_that_is_split(handler, llvm):
    source = f"""
    void effect(int);
    static void f(bool flag, int n) {{
      {"effect(n);" * 50}
      for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) effect(flag ? i : j);
    }}
    void caller(bool flag, int n) {{
      {"try" * bool(handler)} {{ f(flag, ({{ int seen = n + 1; seen; }})); }} {handler}
    }}"""
    flags = ["-g", "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"]
    text = llvm.run("clang-22", *flags, "-xc++", "-", stdin=source)
    module = parse_module(llvm.run("opt-22", "-S", "-passes=sroa", stdin=text))

    def records_at_the_start():
        entry = module.function("_Z6callerbi").entry
        return sum(len(each.debug_records) for each in entry.instructions)

    before = records_at_the_start()
    assert len(specialized(module)) == 2
    assert records_at_the_start() == before
    llvm.verify(module.text())


def test_a_small_recursive_function_is_given_up_whatever_the_allowance():
    module = parse_module(f"""
    declare void @effect(i32)
    declare i1 @coin()
    define void @small(i32 %mode) {{
      %is_one = icmp eq i32 %mode, 1
      %coin = call i1 @coin()
      %again = and i1 %is_one, %coin
      br i1 %again, label %more, label %end
    more:
      call void @small(i32 %mode)
      br label %end
    end:
      ret void
    }}
    define void @large() {{ {WORK} call void @small(i32 1)  ret void }}""")
    assert specialized(module, options={"attributor-max-specialized-size": 10**12}) == []


def test_a_second_run_does_not_copy_a_function_that_only_its_comdat_keeps():
    text = "$f = comdat any" + FLAGGED.format_map(PLAIN | {"attributes": "comdat"})
    module = parse_module(text)
    assert [len(specialized(module)) for _ in range(2)] == [2, 0]
