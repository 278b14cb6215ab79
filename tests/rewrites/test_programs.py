"""The pass rewrites the functions in `programs/` as their comments say, and keeps their behaviour.

A claim is `has TEXT`, `lacks TEXT` or `type TYPE` about the rewritten function, `remark NAME`, or
`removed`.
"""

from functools import cache
from pathlib import Path

import pytest

from attributor import read_module, run_passes
from tests.attributes.expectations import claims_in

FILES = sorted((Path(__file__).parent / "programs").glob("*.ll"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)

# The programs are undefined only for the input 99.
INPUTS = (0, 1, 2, 7)
SUPPORT = r"""
@format = private constant [4 x i8] c"%d\0A\00"
@the_copy = private global ptr null
declare i32 @printf(ptr, ...)
define void @show(i32 %x) { call i32 (ptr, ...) @printf(ptr @format, i32 %x)  ret void }
define void @show_at(ptr %p) { %x = load i32, ptr %p  call void @show(i32 %x)  ret void }
define void @keep(ptr %p) { store ptr %p, ptr @the_copy  ret void }
define void @show_kept() { %p = load ptr, ptr @the_copy  call void @show_at(ptr %p)  ret void }
"""


@cache
def rewritten(path):
    module = read_module(path)
    return module, run_passes(module, "attributor", options={"attributor-verify": True}).remarks


def driver_for(module):
    """A program that prints the results of each visible function from i32 to i32."""
    names = [
        function.reference
        for function in module.functions
        if str(function.function_type) == "i32 (i32)"
        and not (function.is_local or function.is_declaration)
    ]
    calls = [
        f"%r{n}.{x} = call i32 {name}(i32 {x})  call void @show(i32 %r{n}.{x})"
        for n, name in enumerate(names)
        for x in INPUTS
    ]
    declarations = [f"declare i32 {name}(i32)" for name in names]
    return "\n".join([SUPPORT, *declarations, "define i32 @main() {", *calls, "ret i32 0 }"])


@pytest.mark.parametrize("claim", list(claims_in(FILES)), ids=str)
def test_a_claim(claim):
    module, remarks = rewritten(claim.path)
    verb, _, text = claim.text.partition(" ")
    if verb == "removed":
        assert claim.function not in [function.name for function in module.functions]
    elif verb == "type":
        assert str(module.function(claim.function).function_type) == text
    elif verb == "remark":
        assert text in [remark.name for remark in remarks if remark.function == claim.function]
    else:
        body = "\n".join(map(str, module.function(claim.function).instructions()))
        assert (text in body) == {"has": True, "lacks": False}[verb], body


@each_file
def test_behaviour_is_kept(path, llvm, tmp_path):
    driver = driver_for(read_module(path))

    def printed(text):
        (tmp_path / "tested.ll").write_text(text)
        return llvm.run("lli-22", "-O0", f"-extra-module={tmp_path}/tested.ll", stdin=driver)

    expected = printed(path.read_text())
    ours = llvm.verify(rewritten(path)[0].text())
    assert expected
    assert printed(ours) == expected
    assert printed(llvm.run("opt-22", "-S", "-O2", stdin=ours)) == expected


@each_file
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_schedule_does_not_matter(path, seed):
    module = read_module(path)
    run_passes(module, "attributor", options={"attributor-shuffle": seed})
    assert module.text() == rewritten(path)[0].text()
