"""Small modules for the LDS tests, and what lowering makes of them."""

import re

from amdgpu.lds import lds
from attributor import ir
from attributor.attributes import solve
from attributor.passes import run_passes

PASS = "amdgpu-lower-module-lds"
HEADER = """\
target datalayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"
"""


def variable(name, size, align=4):
    return f"@{name} = internal addrspace(3) global [{size} x i8] poison, align {align}\n"


def dynamic(name, align=4):
    return f"@{name} = external addrspace(3) global [0 x i8], align {align}\n"


def use(name):
    return f"store volatile i8 1, ptr addrspace(3) @{name}"


def call(name):
    return f"call void @{name}()"


def function(name, *lines, head="internal", parameters="", tail=""):
    body = "".join(f"  {line}\n" for line in lines)
    return f"define {head} void @{name}({parameters}) {tail} {{\n{body}  ret void\n}}\n"


def kernel(name, *lines, **options):
    return function(name, *lines, head="amdgpu_kernel", **options)


def owned(name, size, align=4):
    """A variable, and a function `use_NAME` that uses it."""
    return variable(name, size, align) + function(f"use_{name}", use(name))


def parse(*parts, **options):
    return ir.parse_module(HEADER + "".join(parts), **options)


def reached(*parts, **options):
    """The names of the variables that @k reaches."""
    module = parse(*parts)
    ir.verify(module)
    found = solve(module, [lds], verify=True, **options).get(lds, module.function("k"))
    return {each.symbol.name for each in found.members}


def lowered(*parts, strategy="hybrid", options=None, **reading):
    """The module after the pass, read anew. The pass must then take it for lowered."""
    module = parse(*parts, **reading)
    options = {f"{PASS}-strategy": strategy, **(options or {})}
    run_passes(module, f"{PASS},verify", options=options)
    module = ir.parse_module(module.text(), **reading)
    run_passes(module, PASS, options=options)
    assert module.revision == 0
    return module


def sizes(module):
    return {
        each.name: each.attributes.get('"amdgpu-lds-size"')
        for each in module.functions
        if each.calling_convention == "amdgpu_kernel"
    }


def addresses(module):
    return {
        each.name: each.metadata["absolute_symbol"].operands[0].value
        for each in module.variables
        if "absolute_symbol" in each.metadata
    }


def has_table(module):
    return module.symbol("llvm.amdgcn.lds.offset.table") is not None


def launch_sizes(assembly):
    """The bytes that llc's metadata asks for, by kernel."""
    found = re.findall(r"group_segment_fixed_size: (\d+)\n(?s:.*?)\n    \.name: +(\S+)", assembly)
    return {name: int(size) for size, name in found}
