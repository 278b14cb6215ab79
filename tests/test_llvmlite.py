import ctypes
import runpy
import sys

import pytest

from attributor import AttributorError
from attributor.engine import Monitor
from attributor.llvmlite import optimize
from tests.documents import ROOT

binding = pytest.importorskip("llvmlite.binding")
ir = pytest.importorskip("llvmlite.ir")

# Under LLVM's default layout the second field is at offset 4, and on a 64-bit host at 8.
OVERLAP = """
define i32 @f() {
  %pair = alloca [4 x i32]
  %third = getelementptr i8, ptr %pair, i64 8
  store i32 1, ptr %third
  %field = getelementptr { i32, i64 }, ptr %pair, i32 0, i32 1
  store i32 2, ptr %field
  %seen = load i32, ptr %third
  ret i32 %seen
}
"""


def result_of(module):
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine()
    with binding.create_mcjit_compiler(module, machine) as engine:
        return ctypes.CFUNCTYPE(ctypes.c_int32)(engine.get_function_address("f"))()


def test_the_example_gives_the_same_with_less_code(capsys):
    runpy.run_path(str(ROOT / "examples" / "jit.py"), run_name="__main__")
    squares = [sum(i * i for i in range(n + 1)) for n in (0, 3, 1000)]
    assert capsys.readouterr().out.splitlines() == [
        f"as built: 3 call, 2 mul, gives {squares}",
        f"optimised: 1 call, 1 mul, gives {squares}",
    ]


def test_a_module_without_a_layout_is_read_as_the_jit_will_read_it():
    module = binding.parse_assembly(OVERLAP)
    before = str(module)
    optimised = optimize(module)
    assert str(module) == before
    assert "load" not in str(optimised)
    assert result_of(optimised) == result_of(module)


def test_another_target_keeps_its_own_layout():
    optimised = optimize(binding.parse_assembly(f'target triple = "i686-pc-linux-gnu"{OVERLAP}'))
    assert "ret i32 1" in str(optimised)


def test_the_result_links_with_modules_of_the_same_context():
    context = binding.create_context()
    other = binding.parse_assembly("define void @g() {\n  ret void\n}", context)
    other.link_in(optimize(binding.parse_assembly(OVERLAP, context)))
    other.verify()
    assert {function.name for function in other.functions} == {"f", "g"}


def test_settings_go_in_and_the_report_comes_out():
    reports = []
    optimize(binding.parse_assembly(OVERLAP), monitor=Monitor(timeout=0), on_report=reports.append)
    assert "cut the passes short" in reports[0].warnings[-1]


def test_bad_arguments(monkeypatch):
    unfinished = ir.Module("unfinished")
    ir.Function(unfinished, ir.FunctionType(ir.VoidType(), []), "f").append_basic_block()
    undominated = binding.parse_assembly("define i8 @f() {\n %a = add i8 %a, 1\n ret i8 %a\n}")
    closed = binding.parse_assembly(OVERLAP)
    closed.close()
    for module, said in [
        (unfinished, "unfinished: error: LLVM rejects the module"),
        (undominated, "LLVM rejects the module"),
        (binding.parse_assembly(f'target triple = "avr"{OVERLAP}'), "layout of 'avr' is not known"),
        (closed, "is closed"),
        (OVERLAP, "not str"),
    ]:
        with pytest.raises(AttributorError, match=said):
            optimize(module)
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    with pytest.raises(AttributorError, match=r"pip install llvmlite$"):
        optimize(unfinished)
