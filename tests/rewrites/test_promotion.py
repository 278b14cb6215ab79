"""Promotions that a back end or a sanitizer would not survive."""

import pytest

from attributor import parse_module, run_passes

TEMPLATE = """
target triple = "{triple}"
attributes #0 = {{ noinline "target-features"="{features}" }}
define internal void @f(ptr %p, ptr %out) #0 {of_callee} {{
  %v = load {type}, ptr %p, align 8 {metadata}
  store {type} %v, ptr %out
  ret void
}}
define void @caller(ptr %in, ptr %out) #0 {of_caller} {{
  %slot = alloca {type}, align 8
  %v = load {type}, ptr %in
  store {type} %v, ptr %slot, align 8
  call void @f(ptr %slot, ptr %out)
  ret void
}}
"""
X86 = "x86_64-unknown-linux-gnu"
PLAIN = {"triple": X86, "type": "i64"} | dict.fromkeys(
    ["features", "of_callee", "of_caller", "metadata"], ""
)


def after_the_pass(**changes):
    module = parse_module(TEMPLATE.format_map(PLAIN | changes))
    run_passes(module, "attributor,verify")
    return module


def is_promoted(module):
    return str(module.function("f").arguments[0].type) != "ptr"


@pytest.mark.parametrize(
    ("triple", "features", "type", "promoted"),
    [
        (X86, "", "double", True),
        (X86, "+avx", "<8 x float>", True),
        (X86, "-sse2", "double", False),
        (X86, "-sse,-sse2,-x87", "x86_fp80", False),
        ("i386-unknown-linux-gnu", "", "<4 x half>", False),
        ("aarch64-unknown-linux-gnu", "+sve", "<4 x float>", True),
        ("aarch64-unknown-linux-gnu", "+sve", "<8 x float>", False),
        ("bpfel", "", "<8 x float>", False),
        ("wasm32", "", "bfloat", False),
    ],
)
def test_the_back_end_can_pass_what_is_promoted(triple, features, type, promoted, llvm):
    module = after_the_pass(triple=triple, features=features, type=type)
    llvm.run("llc-22", stdin=module.text())
    assert is_promoted(module) == promoted


@pytest.mark.parametrize(
    ("of_callee", "of_caller", "metadata", "promoted"),
    [
        ("sanitize_address", "sanitize_address", "", True),
        ("", "sanitize_address", "", False),
        ("sanitize_thread", "", "", False),
        ("sanitize_memory disable_sanitizer_instrumentation", "sanitize_memory", "", False),
        ("sanitize_address", "sanitize_address", ", !nosanitize !{}", False),
    ],
)
def test_a_load_stays_under_the_same_sanitizers(of_callee, of_caller, metadata, promoted):
    module = after_the_pass(of_callee=of_callee, of_caller=of_caller, metadata=metadata)
    assert is_promoted(module) == promoted
