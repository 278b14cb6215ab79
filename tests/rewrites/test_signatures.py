"""The signatures that the pass must leave alone. `programs/signatures.ll` has those it changes."""

import pytest

from attributor import parse_module, run_passes
from attributor.engine import VirtualUse

TEMPLATE = """
declare void @effect()
declare void @take(ptr)
declare i32 @other(ptr, i32)
define {linkage} {convention} i32 @f(ptr {passed} %p, i32 %dead{more}) {attributes} {{
  call void @effect()
  {end}
}}
define i32 @caller(ptr {received} %p, i32 %x) {of_caller} {{
  {before}
  %r = {tail} call {convention} i32 (ptr, i32{more}) @f(ptr {passed} %p, i32 %x) {bundle}
  ret i32 %r
}}
{rest}
"""
PLAIN = dict.fromkeys(
    [
        "convention",
        "passed",
        "received",
        "more",
        "attributes",
        "of_caller",
        "before",
        "tail",
        "bundle",
        "rest",
    ],
    "",
) | {"linkage": "internal", "end": "ret i32 0"}

FIXED = {
    "visible": {"linkage": ""},
    "variadic": {"more": ", ..."},
    "naked": {"attributes": "naked"},
    "optnone": {"attributes": "noinline optnone"},
    "optnone caller": {"of_caller": "noinline optnone"},
    "musttail target": {"tail": "musttail"},
    "musttail caller": {"end": "%r = musttail call i32 @other(ptr null, i32 0)  ret i32 %r"},
    "swiftcc": {"convention": "swiftcc"},
    "swiftself": {"passed": "swiftself"},
    "swiftasync": {"passed": "swiftasync"},
    "swifterror": {"passed": "swifterror", "received": "swifterror"},
    "inalloca": {"passed": "inalloca(i32)"},
    "bundle": {"bundle": '[ "deopt"() ]'},
    "callback": {"before": "call void @take(ptr @f)"},
    "another type": {"before": "call i32 @f(ptr %p, i32 %x, i32 %x)"},
    "assembly": {"rest": 'module asm "call f"'},
    "llvm.used": {"rest": "@llvm.used = appending global [1 x ptr] [ptr @f]"},
}


def module_with(**changes):
    return parse_module(TEMPLATE.format_map(PLAIN | changes))


def parameters_left(module, **settings):
    run_passes(module, "attributor,verify", **settings)
    return len(module.function("f").arguments)


def test_both_parameters_go_if_nothing_is_in_the_way():
    assert parameters_left(module_with()) == 0


@pytest.mark.parametrize("changes", FIXED.values(), ids=FIXED)
def test_a_signature_that_must_stay(changes):
    assert parameters_left(module_with(**changes)) == 2


@pytest.mark.parametrize("place", ["function", "argument", "call"])
def test_a_virtual_use_keeps_the_signature(place):
    module = module_with()
    function = module.function("f")
    values = {
        "function": function,
        "argument": function.arguments[1],
        "call": function.uses[0].user,
    }
    use = VirtualUse(values[place], lambda q: True, "a later pass needs it")
    assert parameters_left(module, virtual_uses=[use]) == 2


def test_the_flag_keeps_all_signatures():
    assert parameters_left(module_with(), options={"attributor-keep-signatures": True}) == 2
