"""Small AMDGPU modules, and what the pass and llc make of them."""

import re

from amdgpu.implicit.inputs import INPUTS
from attributor.ir import parse_module
from attributor.passes import run_passes

HEADER = """\
target datalayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"
"""
P = "ptr addrspace(4)"
OBTAIN = f"%args = call {P} @llvm.amdgcn.implicitarg.ptr()"
EVERYTHING = set(INPUTS.names(INPUTS.best))
SLOTS = {
    "hostcall-ptr",
    "multigrid-sync-arg",
    "heap-ptr",
    "default-queue",
    "completion-action",
    "queue-ptr",
}


def module_of(text, cpu="gfx900", version=500, **options):
    flag = f'!llvm.module.flags = !{{!99}}\n!99 = !{{i32 1, !"amdhsa_code_object_version", i32 {version}}}'
    module = parse_module(f"{HEADER}{text}\n{flag}\n", **options)
    for function in module.functions if cpu else ():
        function.attributes = function.attributes.with_('"target-cpu"', cpu)
    return module


def marked(text, passes="amdgpu-attributor", options=None, **settings):
    """The module after the pass, which must have nothing to warn of."""
    module = module_of(text, **settings)
    assert run_passes(module, f"{passes},verify", options=options or {}).warnings == []
    return module


def needs(module, name="k"):
    return {each for each in EVERYTHING if not module.function(name).has(f'"amdgpu-no-{each}"')}


def kernel(*lines, name="k", parameters="", attributes=""):
    return function(
        *lines, name=name, parameters=parameters, attributes=attributes, head="amdgpu_kernel"
    )


def function(*lines, name="f", parameters="", attributes="", head="internal"):
    return "\n".join(
        [f"define {head} void @{name}({parameters}) {attributes} {{", *lines, "ret void", "}\n"]
    )


def load(offset, type="i64", pointer="%args"):
    return f"%at{offset} = getelementptr i8, {P} {pointer}, i64 {offset}\nload {type}, {P} %at{offset}, align 1"


def listed_by_llc(llvm, module):
    """The hidden arguments of each kernel as (offset, size, kind), less the placeholders."""
    assembly = llvm.run("llc-22", "-O1", "-o", "-", stdin=module.text())
    listed = {}
    for entry in re.split(r"(?m)^  - ", assembly.partition("amdhsa.kernels:")[2])[1:]:
        if name := re.search(r"(?m)^    \.name: +(\S+)", entry):
            rows = re.findall(
                r"\.offset: +(\d+)\n +\.size: +(\d+)\n +\.value_kind: +hidden_(\w+)", entry
            )
            listed[name[1]] = [
                (int(at), int(size), kind) for at, size, kind in rows if kind != "none"
            ]
    return listed
