import re

import pytest

from attributor.ir import parse_module
from attributor.passes import run_passes

EVERY_KIND = """\
$alone = comdat any
$pair = comdat any
$kept = comdat any
$local = comdat any
$aliased = comdat any

@llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @used to ptr)], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @compiler_used], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @alone, ptr null }]
@used = addrspace(1) global i32 0
@compiler_used = global i32 0
@set_outside = externally_initialized global i32 0
@tentative = common global i32 0
@unseen = hidden global i32 0
@guarded = protected unnamed_addr global i32 0
@copy = available_externally global i32 0
@exported = dllexport global i32 0
@secret = private global i32 0
@0 = dso_local global i32 0
@declared = external global i32
@with_pair = linkonce_odr global i32 0, comdat($pair)
@with_kept = linkonce_odr global i32 0, comdat($kept)
@local = internal global i32 0, comdat
@aliased = global i32 0, comdat

@other_name = alias i32, ptr @unseen
@into_kept = alias i32, ptr @with_kept
@into_aliased = alias i8, getelementptr (i8, ptr @aliased, i64 1)
@chosen = ifunc void (), ptr @chooser

define ptr @chooser() {
  ret ptr null
}

define linkonce_odr void @alone() comdat {
  ret void
}

define linkonce_odr void @pair() comdat {
  ret void
}

define linkonce_odr void @kept() comdat {
  ret void
}

define void @main() {
  ret void
}
"""

NAMES = "".join(f'@"{name}" = global i8 0\n' for name in ["ab", "ac", "a*", "abc", "b", "a.b"])


def internalized(text, **options):
    module = parse_module(text)
    run_passes(
        module,
        "internalize,verify",
        options={f"internalize-public-api-{k}": v for k, v in options.items()},
    )
    return module


def visible(module):
    return [symbol.name for symbol in module.symbols if not symbol.is_local]


@pytest.mark.parametrize(
    "triple", ["x86_64-unknown-linux-gnu", "wasm32", "nvptx64", "powerpc64-ibm-aix"]
)
@pytest.mark.parametrize("public", ["kept", "main,into_*"])
def test_the_result_is_that_of_opt(llvm, triple, public):
    text = f'target triple = "{triple}"\n{EVERY_KIND}'
    theirs = llvm.run(
        "opt-22", "-S", "-passes=internalize", f"-internalize-public-api-list={public}", stdin=text
    )
    # opt leaves several internal symbols in a comdat that is never merged. We dissolve it.
    theirs = re.sub(r"(internal .*?),? comdat(\(.*\))?", r"\1", theirs)
    assert llvm.verify(internalized(text, list=public).text()) == llvm.verify(theirs)


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        ([], []),
        (["a", "a.b"], ["a.b"]),
        (["a?"], ["ab", "ac", "a*"]),
        (["*c", "b"], ["ac", "abc", "b"]),
        (["a[a-b]"], ["ab"]),
        (["a[^b]"], ["ac", "a*"]),
        (["a[!b]"], ["ac", "a*"]),
        ([r"a\*"], ["a*"]),
    ],
)
def test_globs(patterns, kept):
    assert visible(internalized(NAMES, list=patterns)) == kept


@pytest.mark.parametrize(
    ("triple", "kept"),
    [
        ("x86_64-unknown-linux-gnu", ["__stack_chk_guard", "__llvm_rpc_client", "memcpy"]),
        ("nvptx64", ["__stack_chk_guard", "__llvm_rpc_client"]),
    ],
)
def test_what_later_passes_find_by_name_stays_visible(triple, kept):
    names = ["__stack_chk_guard", "__llvm_rpc_client", "memcpy", "memorise"]
    text = "".join(f"define void @{name}() {{ ret void }}\n" for name in names)
    assert visible(internalized(f'target triple = "{triple}"\n{text}')) == kept


def test_a_file_adds_to_the_list(tmp_path):
    api = tmp_path / "api"
    api.write_bytes(b"ab*\r\n\r\nac")
    assert visible(internalized(NAMES, list=["b"], file=str(api))) == ["ab", "ac", "abc", "b"]


def test_a_second_run_changes_nothing():
    once = internalized(EVERY_KIND, list="kept").text()
    assert once != EVERY_KIND
    assert internalized(once, list="kept").text() == once


def test_an_allocator_stays_visible_as_a_whole():
    names = ["malloc", "free", "realloc", "posix_memalign", "pool_alloc"]
    module = parse_module("".join(f"define void @{name}() {{ ret void }}\n" for name in names))
    run_passes(module, "internalize")
    assert [each.name for each in module.functions if each.is_local] == ["pool_alloc"]
