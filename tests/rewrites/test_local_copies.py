"""Which ODR functions the pass copies. `programs/local_copies.ll` shows what callers gain."""

import pytest

from attributor import parse_module, run_passes
from attributor.engine import VirtualUse

TEMPLATE = """
$f = comdat any
@table = private global i32 0, comdat($f)
declare void @effect(...)
declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
define {linkage} void @f() {attributes} {{
  call void (...) @effect({passed})
  {code}
  ret void
}}
define void @caller() {of_caller} {{ call void @f()  ret void }}
"""
PLAIN = {
    "linkage": "linkonce_odr",
    "attributes": "comdat",
    "passed": "",
    "code": "",
    "of_caller": "",
}

NOT_COPIED = {
    "weak": {"linkage": "weak"},
    "available_externally": {"linkage": "available_externally", "attributes": ""},
    "optnone": {"attributes": "noinline optnone"},
    "optnone caller": {"of_caller": "noinline optnone"},
    "minsize": {"attributes": "minsize"},
    "prefix data": {"attributes": "comdat prefix i32 1"},
    "an export": {"attributes": '"wasm-export-name"="f"'},
    "a secure entry": {"attributes": '"cmse_nonsecure_entry"'},
    "a local of its comdat": {"passed": "ptr getelementptr (i8, ptr @table, i64 1)"},
    "a label": {"passed": "ptr blockaddress(@f, %end)", "code": "br label %end  end:"},
    "assembly": {"code": 'call void asm sideeffect "once:", ""()'},
    "counters": {"code": "call void @llvm.instrprof.increment(ptr null, i64 0, i32 1, i32 0)"},
}


def module_with(**changes):
    return parse_module(TEMPLATE.format_map(PLAIN | changes))


def copied(module, pipeline="attributor", **settings):
    run_passes(module, pipeline + ",verify", **settings)
    names = (function.name.partition(".") for function in module.functions)
    return {name for name, _, suffix in names if suffix == "internalized"}


def test_the_copy_is_local_and_in_no_comdat(llvm):
    module = module_with()
    assert copied(module) == {"f"}
    printed = llvm.verify(module.text())
    assert "define linkonce_odr void @f() comdat {" in printed
    copy = module.function("f.internalized")
    assert (copy.linkage, copy.comdat) == ("internal", None)


@pytest.mark.parametrize("changes", NOT_COPIED.values(), ids=NOT_COPIED)
def test_a_function_that_is_not_copied(changes):
    assert copied(module_with(**changes)) == set()


def test_a_function_with_a_virtual_use_is_not_copied():
    module = module_with()
    use = VirtualUse(module.function("f"), lambda q: True, "a later pass needs it")
    assert copied(module, virtual_uses=[use]) == set()


def test_nothing_is_copied_in_a_closed_world_or_by_the_light_pass():
    assert copied(module_with(), closed_world=True) == set()
    assert copied(module_with(), "attributor-light") == set()


def chains(**lengths):
    """Chains of ODR functions that count as 19 instructions each, and a caller of them all."""
    lines = ["declare void @effect()"]
    for name, length in lengths.items():
        callees = [*(f"{name}{n}" for n in range(1, length)), "effect"]
        for n, callee in enumerate(callees):
            code = f"call void @effect()  call void @{callee}()  ret void"
            lines.append(f"define linkonce_odr void @{name}{n}() {{ {code} }}")
    calls = [f"call void @{name}0()" for name in lengths]
    return parse_module("\n".join([*lines, "define void @caller() {", *calls, "ret void }"]))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"attributor-max-copied-size": 0}, ""),
        ({"attributor-max-copied-size": 200}, "bbbbccc"),
        (
            {"attributor-max-copied-size": 0, "attributor-allow-deep-wrappers": True},
            "aaaaaaaabbbbccc",
        ),
    ],
)
def test_the_cheapest_whole_chains_are_copied_within_the_limit(options, expected):
    names = copied(chains(a=8, b=4, c=3), options=options)
    assert "".join(sorted(name[0] for name in names)) == expected
