import pytest

from attributor.ir import IRError, parse_module

PASS = "hipstdpar-select-accelerator-code"
CODE = """
@table = internal constant [2 x ptr] [ptr @one, ptr @alias]
@alias = alias i32 (), ptr @two
@from_host = externally_initialized global ptr @three
@host_table = constant [1 x ptr] [ptr @host_only]
@points_to_it = global ptr @host_table
@data = global i32 7
@per_thread = thread_local global i32 0
@llvm.compiler.used = appending global [2 x ptr] [ptr @host_only, ptr @data], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @host_only, ptr null }]

define amdgpu_kernel void @kernel(ptr %out) {
  %n = call i32 @pick(i32 1)
  store i32 %n, ptr %out
  ret void
}
define i32 @pick(i32 %i) {
  %slot = getelementptr ptr, ptr @table, i32 %i
  %f = load ptr, ptr %slot
  %n = call i32 %f()
  ret i32 %n
}
define i32 @one() {
  ret i32 1
}
define i32 @two() {
  ; two
  ret i32 2
}
define i32 @three() {
  ret i32 3
}
define void @host_only() {
  store i32 1, ptr @per_thread
  call void @fopen__hipstdpar_unsupported()
  ret void
}
declare void @fopen__hipstdpar_unsupported()
declare void @__ASM__hipstdpar_unsupported()
"""


def test_what_a_kernel_reaches_through_pointers_stays_and_runs(host, transform, llvm):
    new, _ = transform(CODE, PASS)
    assert {symbol.name for symbol in parse_module(llvm.verify(new)).symbols} == {
        *("kernel", "pick", "table", "one", "alias", "two"),
        *("from_host", "three", "data", "llvm.compiler.used"),
    }
    assert transform(new, PASS)[0] == new
    main = """
        declare i32 @putchar(i32)
        define i32 @main() {
          %out = alloca i32
          call void @kernel(ptr %out)
          %n = load i32, ptr %out
          %digit = add i32 %n, 48
          call i32 @putchar(i32 %digit)
          ret i32 0
        }"""
    assert host.run("loops", new.replace("amdgpu_kernel", "") + main)[0] == "2"


@pytest.mark.parametrize(
    ("line", "problem", "last"),
    [
        ("call void @fopen__hipstdpar_unsupported()", "the function fopen", "calls @fopen"),
        ("call void @__ASM__hipstdpar_unsupported()", "an asm block", "calls @__ASM"),
        ("load i32, ptr @per_thread", "the thread_local variable @per_thread", "refers to @per_"),
    ],
)
def test_reaching_what_is_unsupported_is_an_error_with_the_chain(transform, line, problem, last):
    with pytest.raises(IRError) as caught:
        transform(CODE.replace("; two", line), PASS)
    assert caught.value.cause.startswith(
        f"the accelerator does not support {problem}: @kernel calls @pick, which refers to @table,"
        f" which refers to @alias, which refers to @two, which {last}"
    )
    assert caught.value.line == CODE.splitlines().index("  ; two") + 1


def test_no_metadata_is_left_pointing_to_an_erased_function(transform, llvm):
    text = """
        @counter = global i32 0, !associated !{ptr @host_only}
        define void @host_only() { ret void }
        define void @listed() { ret void }
        define amdgpu_kernel void @kernel(ptr %f) {
          call void %f(), !callees !{ptr @listed}
          ret void
        }"""
    new = parse_module(llvm.verify(transform(text, PASS)[0]))
    assert {symbol.name for symbol in new.symbols} == {"counter", "listed", "kernel"}


def test_a_module_without_kernels_is_emptied(transform, llvm):
    text = 'target triple = "x86_64-unknown-linux-gnu"' + CODE.replace("amdgpu_kernel", "")
    new, report = transform(text, PASS)
    assert parse_module(llvm.verify(new)).symbols == ()
    assert "is not device code" in report.warnings[0]
