import re
import subprocess
import sys

import pytest

from amdgpu.hip import ATTRIBUTES, macros, same_heap
from amdgpu.hip.stdpar.allocators import HIDDEN, REPLACEMENT_NAMES, REPLACEMENTS
from attributor.attributes import Program, solve
from attributor.engine import Monitor
from attributor.ir import IRError, parse_module
from attributor.passes import run_passes
from tests.stopping import run_stopped

PASS = "hipstdpar-interpose-alloc"


@pytest.mark.parametrize(("level", "version"), [("optnone", 19), ("unoptimized", 22)])
def test_the_program_uses_the_replacements_after_one_run_or_two(host, transform, level, version):
    text = host.compile("host_alloc", level, version)
    once, report = transform(text, PASS)
    assert host.run("host_alloc", once)[0] == "interposed 9\n"
    assert transform(once, PASS)[0] == once
    missing, mixed = report.warnings
    assert missing == "calloc cannot be interposed, missing: __hipstdpar_calloc."
    assert re.search("@calloc is not interposed .* but @free is interposed", mixed)


def test_a_run_after_optimisation_leaves_the_real_calls(host, transform, llvm):
    once, _ = transform(host.compile("host_alloc"), PASS)
    optimised = llvm.run("opt-22", "-S", "-O2", stdin=once)
    assert transform(optimised, PASS)[0] == optimised


def test_every_name_goes_where_llvm_sends_it(transform, llvm):
    names = [*REPLACEMENTS, *HIDDEN, "valloc", "strdup", "_Znwj"]
    text = "".join(f"declare void @{name}()\n" for name in (*names, *REPLACEMENT_NAMES))
    text += "".join(f"@p{index} = global ptr @{name}\n" for index, name in enumerate(names))
    theirs = llvm.run("opt-22", "-S", f"-passes={PASS}", stdin=text)
    ours, report = transform(text, PASS)
    targets = [re.findall(r"global ptr @(\w+)", each) for each in (ours, theirs)]
    assert targets[0] == targets[1]
    assert (len(REPLACEMENTS), report.warnings) == (37, [])
    assert "hidden" not in llvm.verify(ours)
    assert transform(ours, PASS)[0] == ours


HEAPS = """
declare ptr @malloc(i64)
declare ptr @strdup(ptr)
declare i32 @posix_memalign(ptr, i64, i64)
declare void @free(ptr)
declare void @_ZdlPvRKSt9nothrow_t(ptr, ptr)
declare ptr @__hipstdpar_hidden_malloc(i64)
declare void @__hipstdpar_hidden_free(ptr)
declare ptr @__hipstdpar_posix_aligned_alloc(ptr, i64, i64)
define ptr @__hipstdpar_malloc(i64 %n) {
  %p = call ptr @__hipstdpar_hidden_malloc(i64 %n)
  ret ptr %p
}
define void @__hipstdpar_free(ptr %p) {
  call void @__hipstdpar_hidden_free(ptr %p)
  ret void
}
"""


def test_every_kind_of_use_moves_and_a_hidden_one_stays_real(transform, llvm):
    text = f"""{HEAPS}
        @table = constant {{ ptr, ptr }} {{ ptr @free, ptr @__hipstdpar_hidden_free }}
        declare void @__libc_free(ptr)
        declare i32 @personality(...)
        define ptr @f(ptr %out) personality ptr @personality {{
          store ptr @__libc_free, ptr %out
          store i64 ptrtoint (ptr @__hipstdpar_hidden_free to i64), ptr %out
          %p = invoke ptr @malloc(i64 1) to label %done unwind label %pad
        done:
          ret ptr @malloc
        pad:
          %e = landingpad {{ ptr, i32 }} cleanup
          resume {{ ptr, i32 }} %e
        }}"""
    once, _ = transform(text, PASS)
    for use in [
        "{ ptr @__hipstdpar_free, ptr @__libc_free }",
        "store ptr @__hipstdpar_free",
        "ptrtoint (ptr @__libc_free",
        "invoke ptr @__hipstdpar_malloc",
        "ret ptr @__hipstdpar_malloc",
    ]:
        assert use in llvm.verify(once)
    again, report = transform(once, PASS)
    assert (again, report.warnings) == (once, [])


def test_code_that_is_linked_in_later_is_interposed(transform):
    once, _ = transform(HEAPS, PASS)
    later = "define void @g(ptr %p) {\n  call void @__libc_free(ptr %p)\n  ret void\n}\n"
    moved = later.replace("__libc_free", "__hipstdpar_free")
    assert transform(f"{once}\n{later}", PASS)[0] == f"{once}\n{moved}"


def test_a_hidden_address_stays_real_when_the_optimiser_makes_it_a_call(transform, llvm):
    text = """
        @real = internal constant ptr @__hipstdpar_hidden_munmap
        declare i32 @__hipstdpar_hidden_munmap(ptr, i64)
        define i32 @__hipstdpar_munmap(ptr %p, i64 %n) {
          %f = load ptr, ptr @real
          %status = call i32 %f(ptr %p, i64 %n)
          ret i32 %status
        }"""
    optimised = llvm.run("opt-22", "-S", "-O2", stdin=transform(text, PASS)[0])
    assert "call i32 @munmap" in optimised
    again, report = transform(optimised, PASS)
    assert again == optimised
    assert ["cannot be interposed again" in warning for warning in report.warnings] == [True]


def test_callers_lose_what_was_only_true_of_the_c_library(transform):
    text = f"""{HEAPS}
        define ptr @f() memory(inaccessiblemem: readwrite) nofree nounwind {{
          %p = call ptr @malloc(i64 1) builtin nocallback
          ret ptr %p
        }}"""
    f = parse_module(transform(text, PASS)[0]).function("f")
    assert (list(f.attributes), list(f.entry.instructions[0].attributes)) == (["nounwind"], [])


def test_a_replacement_that_would_call_itself(transform):
    text = """
        declare ptr @malloc(i64)
        declare void @free(ptr)
        define ptr @__hipstdpar_malloc(i64 %n) {
          %p = call ptr @log(i64 %n)
          ret ptr %p
        }
        define ptr @log(i64 %n) {
          %p = call ptr @malloc(i64 %n)
          ret ptr %p
        }
        define void @__hipstdpar_free(ptr %p) {
          call ptr @log(i64 1)
          call void @__hipstdpar_free(ptr %p)
          ret void
        }"""
    with pytest.raises(IRError, match="malloc would call itself: @__hipstdpar_malloc -> @log;"):
        transform(text, PASS)


HELPERS = """
@kept = global ptr null
define ptr @copy(ptr %s) {
  %p = call ptr @strdup(ptr %s)
  ret ptr %p
}
define ptr @same(ptr %p) {
  ret ptr %p
}
define void @release(ptr %p) {
  call void @free(ptr %p)
  ret void
}
"""


def program(body):
    lines = body.replace("; ", "\n")
    return f"{HEAPS}{HELPERS}define void @f(ptr %s, i1 %c) {{\n{lines}\nret void\n}}"


@pytest.mark.parametrize(
    ("body", "culprit"),
    [
        ("%p = call ptr @copy(ptr %s); call void @release(ptr %p)", "@strdup is not"),
        ("%p = call ptr @copy(ptr %s); %q = select i1 %c, ptr %p, ptr %s; call void @free(ptr %q)", "@strdup is not"),
        ("%a = alloca ptr; call i32 @posix_memalign(ptr %a, i64 8, i64 8); %p = load ptr, ptr %a; call void @__hipstdpar_hidden_free(ptr %p)", "@posix_memalign is"),
        ("%p = call ptr @malloc(i64 1); call void @release(ptr %p); call void @__hipstdpar_free(ptr %p); call void @free(ptr %s)", None),
        ("%p = call ptr @copy(ptr %s); call ptr @same(ptr %p); %m = call ptr @malloc(i64 1); %q = call ptr @same(ptr %m); call void @free(ptr %q)", None),
    ],
)  # fmt: skip
def test_memory_that_reaches_the_other_heap(transform, body, culprit):
    warnings = transform(program(body), PASS)[1].warnings
    found = [re.search(r"apart: (.*?) interposed", warning)[1] for warning in warnings]
    assert found == ([culprit] if culprit else [])


@pytest.mark.parametrize("timeout", [None, 0])
def test_interposed_memory_that_reaches_the_system_is_refused(timeout):
    text = program(
        "%p = call ptr @malloc(i64 1); store ptr %p, ptr @kept; call void %s();"
        " %q = load ptr, ptr @kept; call void @_ZdlPvRKSt9nothrow_t(ptr %q, ptr %s)"
    )
    module = parse_module(text)
    with pytest.raises(IRError, match=r"wrong heap: @malloc is interposed .* but @_ZdlPvRK"):
        run_passes(module, PASS, monitor=Monitor(timeout=timeout))
    assert module.text() == text


@pytest.mark.parametrize(
    ("giver", "taker"),
    [("malloc", "free"), ("calloc", "realloc"), ("mmap", "munmap"), ("_Znam", "_ZdaPvm")],
)
def test_half_of_a_heap_is_not_interposed(transform, giver, taker):
    text = "".join(f"declare void @{name}()\n" for name in (giver, taker, REPLACEMENTS[giver]))
    text += f"@give = global ptr @{giver}\n"
    assert f"global ptr @{REPLACEMENTS[giver]}" in transform(text, PASS)[0]
    with pytest.raises(IRError, match=f"but not {taker}, .*: {REPLACEMENTS[taker]} is missing"):
        transform(text + f"@take = global ptr @{taker}\n", PASS)


def test_a_local_function_is_not_the_librarys(transform):
    text = f"""{HEAPS}
        declare ptr @__hipstdpar_realloc_array(ptr, i64, i64)
        define internal ptr @reallocarray(ptr %p) {{
          ret ptr %p
        }}
        define void @f() {{
          %p = call ptr @malloc(i64 1)
          call ptr @reallocarray(ptr %p)
          ret void
        }}"""
    new, report = transform(text, PASS)
    assert "call ptr @reallocarray(" in new
    assert report.warnings == []


def test_a_list_of_callees_does_not_keep_an_original(transform, llvm):
    text = """
        declare i32 @munmap(ptr, i64)
        declare i32 @__hipstdpar_hidden_munmap(ptr, i64)
        define i32 @__hipstdpar_munmap(ptr %p, i64 %n) {
          %status = call i32 @__hipstdpar_hidden_munmap(ptr %p, i64 %n)
          ret i32 %status
        }
        @release = global ptr @munmap
        define void @f(ptr %p) {
          %f = load ptr, ptr @release
          call i32 %f(ptr %p, i64 1), !callees !{ptr @munmap}
          ret void
        }"""
    assert "!callees" not in llvm.verify(transform(text, PASS)[0])


OWN_FREE = """
define void @free(ptr %p) {
  ret void
}
@other = alias void (ptr), ptr @free
"""


@pytest.mark.parametrize(
    "replacement",
    [
        "declare void @__hipstdpar_free(ptr)",
        "define available_externally void @__hipstdpar_free(ptr %p) {\nret void\n}",
    ],
)
def test_an_alias_that_cannot_move_must_be_unused(transform, llvm, replacement):
    text = f"{OWN_FREE}{replacement}\n@direct = global ptr @free\n"
    assert "alias void (ptr), ptr @free" in llvm.verify(transform(text, PASS)[0])
    with pytest.raises(IRError, match="the alias @other of free cannot be interposed"):
        transform(text + "@indirect = global ptr @other\n", PASS)


def test_an_ifunc_is_interposed(transform, llvm):
    text = """
        @free = ifunc void (ptr), ptr @choose
        define ptr @choose() {
          ret ptr null
        }
        declare void @__hipstdpar_free(ptr)
        @release = global ptr @free"""
    assert "global ptr @__hipstdpar_free" in llvm.verify(transform(text, PASS)[0])


def test_a_replacement_of_another_calling_convention_is_refused(transform):
    with pytest.raises(IRError, match="does not have the calling convention of free"):
        transform(f"{OWN_FREE}declare fastcc void @__hipstdpar_free(ptr)", PASS)


def test_why_shows_the_path_from_the_release_to_the_allocation():
    module = parse_module(program("%p = call ptr @copy(ptr %s); call void @release(ptr %p)"))
    free = module.function("release").entry.instructions[0]
    steps = solve(module, [same_heap], verify=True).why(same_heap, free).steps
    path = [step.position.function.name for step in steps]
    assert path == ["release", "release", "f", "copy", "copy"]


def test_a_variable_in_the_place_of_the_real_allocator_is_an_error(transform):
    with pytest.raises(IRError, match="stands for __libc_free, which is a variable"):
        transform(HEAPS + "@__libc_free = global i8 0", PASS)


def test_the_attributes_are_about_nothing_in_an_ordinary_module():
    module = parse_module(
        "declare void @free(ptr)\n@t = thread_local global i8 0\n"
        "define void @f(ptr %p) {\ncall void @free(ptr %p)\nret void\n}"
    )
    assert [p for each in ATTRIBUTES for p in each.positions(Program(module))] == []


def test_the_macros_are_those_that_clang_defines(llvm):
    for flags in ([], ["--hipstdpar-interpose-alloc"]):
        text = llvm.run("clang-22", "-cc1", "-x", "hip", "--hipstdpar", *flags, "-E", "-dM")
        theirs = dict(re.findall(r"#define (__HIPSTDPAR\w+) (.*)", text))
        assert macros(interpose_alloc=bool(flags)) == theirs


def test_the_macros_command_leaves_interposition_out_for_the_device():
    command = [sys.executable, "-m", "amdgpu.hip", "macros", "--interpose-alloc", "--device"]
    assert subprocess.check_output(command, text=True) == "-D__HIPSTDPAR__=1\n"


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_stopped_pass_interposes_all_and_warns_the_same(host, transform, share):
    text = host.compile("host_alloc")
    expected, whole = transform(text, "hipstdpar-interpose-alloc")
    module = parse_module(text)
    *warnings, _ = run_stopped(module, "hipstdpar-interpose-alloc", share).warnings
    assert module.text() == expected
    assert warnings == whole.warnings
