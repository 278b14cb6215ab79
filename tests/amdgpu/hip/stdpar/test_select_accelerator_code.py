import pytest

from attributor.engine import VirtualUse
from attributor.ir import IRError, parse_module
from attributor.passes import run_passes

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


def test_what_no_use_list_shows_is_kept(transform, llvm):
    text = """
        define void @mcount() { ret void }
        define void @from_assembly() { ret void }
        define void @for_later() { ret void }
        define void @host_only() { ret void }
        define amdgpu_kernel void @kernel() "instrument-function-entry-inlined"="mcount" {
          call void asm "s_add_u32 s4, s4, from_assembly@rel32@lo+4", ""()
          ret void
        }"""
    module = parse_module(text)
    run_passes(module, PASS, virtual_uses=[VirtualUse(module.symbol("for_later"), lambda q: True)])
    llvm.verify(module.text())
    assert [f.name for f in module.functions] == ["mcount", "from_assembly", "for_later", "kernel"]


def test_a_comdat_that_lost_a_member_does_not_displace_a_whole_one(transform, llvm, tmp_path):
    def selected(callee):
        text = f"""
            $group = comdat any
            define linkonce_odr void @one() comdat($group) {{ ret void }}
            define linkonce_odr void @two() comdat($group) {{ ret void }}
            define amdgpu_kernel void @calls_{callee}() {{
              call void @{callee}()
              ret void
            }}"""
        (path := tmp_path / f"{callee}.ll").write_text(transform(text, PASS)[0])
        return path

    linked = parse_module(llvm.run("llvm-link-22", "-S", selected("one"), selected("two")))
    assert [f.name for f in linked.functions if f.is_declaration] == []


def test_device_code_without_kernels_is_emptied_and_host_code_left_alone(transform, llvm):
    code = CODE.replace("amdgpu_kernel", "")
    new, _ = transform('target triple = "amdgcn-amd-amdhsa"' + code, PASS)
    assert parse_module(llvm.verify(new)).symbols == ()
    text = 'target triple = "x86_64-unknown-linux-gnu"' + code
    new, report = transform(text, PASS)
    assert new == parse_module(text).text()
    assert "is not device code" in report.warnings[0]
