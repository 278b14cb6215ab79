"""Programs that an unsound fact or rewrite breaks only once LLVM's own passes have run."""

import subprocess
from pathlib import Path

import pytest

from attributor import parse_module, run_passes

PROGRAMS = sorted((Path(__file__).parent / "miscompiled").iterdir())


@pytest.fixture
def outcome(llvm, tmp_path):
    def build_and_run(text):
        llvm.run("clang++-22", "-O2", "-x", "ir", "-", "-o", tmp_path / "program", stdin=text)
        done = subprocess.run([tmp_path / "program"], capture_output=True, text=True)
        return done.returncode, done.stdout

    return build_and_run


@pytest.mark.parametrize("before", ["verify", "sroa"])
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_prints_what_it_prints_without_the_pass(path, before, llvm, outcome):
    flags = ["-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"]
    text = llvm.run("clang-22", *flags, *["-std=c++20"] * (path.suffix == ".cpp"), path)
    text = llvm.run("opt-22", "-S", f"-passes={before}", stdin=text)
    module = parse_module(text)
    run_passes(module, "attributor")
    expected = outcome(text)
    assert expected[0] >= 0, "no signal ended it"
    assert outcome(module.text()) == expected


def test_a_speculatable_function_gets_no_promise_from_a_guarded_call(outcome):
    module = parse_module("""
    define internal i64 @hash(ptr %key) noinline nounwind speculatable willreturn memory(none) {
      %bits = ptrtoint ptr %key to i64
      ret i64 %bits
    }
    define i64 @hash_or_seven(ptr noundef %maybe) noinline {
    entry:
      %is_set = icmp ne ptr %maybe, null
      br i1 %is_set, label %some, label %done
    some:
      %hashed = call i64 @hash(ptr %maybe)
      br label %done
    done:
      %result = phi i64 [ %hashed, %some ], [ 7, %entry ]
      ret i64 %result
    }
    @nothing = global ptr null
    define i32 @main() {
      %maybe = load volatile ptr, ptr @nothing
      %result = call i64 @hash_or_seven(ptr %maybe)
      %status = trunc i64 %result to i32
      ret i32 %status
    }
    """)
    run_passes(module, "attributor")
    assert outcome(module.text()) == (7, "")


def test_a_function_that_is_called_back_keeps_its_global(llvm, outcome, tmp_path):
    """With `norecurse`, LLVM makes a local variable of a global that only one function uses."""
    module = parse_module("""
    @last = internal global i32 0
    declare void @call_back_once() norecurse
    define i32 @enter(i32 %mark) {
      store i32 %mark, ptr @last
      %is_outer = icmp eq i32 %mark, 1
      br i1 %is_outer, label %outer, label %done
    outer:
      call void @call_back_once()
      br label %done
    done:
      %last = load i32, ptr @last
      ret i32 %last
    }
    """)
    run_passes(module, "attributor")
    (tmp_path / "ours.ll").write_text(
        llvm.run("opt-22", "-S", "-passes=globalopt", stdin=module.text())
    )
    rest = """
    declare i32 @enter(i32)
    define void @call_back_once() { %inner = call i32 @enter(i32 2)  ret void }
    define i32 @main() { %last = call i32 @enter(i32 1)  ret i32 %last }
    """
    assert outcome(llvm.run("llvm-link-22", "-S", tmp_path / "ours.ll", "-", stdin=rest)) == (2, "")


OPERATIONS = """
define void @f(ptr %p, ptr %q, i64 %n, i128 %a, i64 %b, double %x, half %h, fp128 %w) sspreq {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  %quotient = sdiv i64 %b, %n
  store volatile i64 %quotient, ptr %p
  %remainder = urem i128 %a, 12345678901234567890123
  store volatile i128 %remainder, ptr %p
  %real = uitofp i64 %b to double
  %modulus = frem double %x, %real
  %sine = call double @llvm.sin.f64(double %modulus)
  %power = call double @llvm.powi.f64.i32(double %sine, i32 1000)
  %exponential = call double @llvm.exp10.f64(double %power)
  %whole = fptosi double %exponential to i64
  store volatile i64 %whole, ptr %p
  %wide = fpext half %h to fp128
  %product = fmul fp128 %wide, %w
  %rounded = call fp128 @llvm.roundeven.f128(fp128 %product)
  store volatile fp128 %rounded, ptr %p
  %old = atomicrmw add ptr %p, i128 %a seq_cst, align 1
  ret void
}
"""


@pytest.mark.parametrize(
    "triple",
    [
        "x86_64-unknown-linux-gnu",
        "i686-unknown-linux-gnu",
        "aarch64-unknown-linux-gnu",
        "thumbv6m-none-eabi",
        "riscv32-unknown-elf",
        "powerpc64le-unknown-linux-gnu",
    ],
)
def test_a_local_definition_of_what_code_generation_calls_stays(triple, llvm, tmp_path):
    target = f'target triple = "{triple}"\n'
    llvm.run("llc-22", "-filetype=obj", "-o", tmp_path / "f.o", stdin=target + OPERATIONS)
    listed = llvm.run("llvm-nm-22", "--undefined-only", "--format=just-symbols", tmp_path / "f.o")
    called = set(listed.split()) - {".TOC."}
    definitions = "".join(f"define internal void @{name}() {{ ret void }}\n" for name in called)
    module = parse_module(target + definitions)
    run_passes(module, "attributor")
    assert len(called) > 10
    assert {function.name for function in module.functions} == called
