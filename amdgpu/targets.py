"""AMD GPU processors, and what a module says about the one that it is for."""

from __future__ import annotations

import re
from typing import NamedTuple

from attributor import ir

__all__ = [
    "GENERIC",
    "Target",
    "code_object_version",
    "data_layout",
    "find_target",
    "kernels",
    "target_of",
]

FLAT, REGION, LDS, CONSTANT, PRIVATE = 0, 2, 3, 4, 5  # address spaces

_TRIPLE = "amdgcn-amd-amdhsa"
_KERNELS = ("amdgpu_kernel", "spir_kernel")
_SHADERS = tuple(f"amdgpu_{stage}" for stage in ("vs", "gs", "ps", "cs", "hs", "ls", "es"))
_GRAPHICS_CALLEES = ("gfx", "gfx_whole_wave", "cs_chain", "cs_chain_preserve")
_ENTRY_POINTS = frozenset([*_KERNELS, *_SHADERS])
_GRAPHICS = frozenset([*_SHADERS, *(f"amdgpu_{name}" for name in _GRAPHICS_CALLEES)])
_NUMBER = re.compile(r"\s*(?:(0x[0-9a-fA-F]{1,8})|(0[0-7]{1,11})|0|[1-9]\d{0,9})\s*")


class Target(NamedTuple):
    """A processor. The defaults are those of the oldest one.

    generation              6 for gfx600, 12 for gfx1250
    lds_limit               the most bytes of LDS that one work-group may have
    has_aperture_registers  it finds the flat addresses of LDS and scratch without a kernel input
    has_agpr_allocation     its AGPRs and VGPRs share one file, so `amdgpu-agpr-alloc` applies
    """

    name: str
    generation: int = 6
    lds_limit: int = 32768
    max_waves_per_eu: int = 10
    wave_size: int = 64
    has_aperture_registers: bool = False
    has_agpr_allocation: bool = False
    has_clusters: bool = False

    @property
    def is_named(self) -> bool:
        """False for `GENERIC`, whose limits are only what LLVM assumes."""
        return self.name != GENERIC.name

    @property
    def has_doorbell_id(self) -> bool:
        """Whether a trap handler finds the queue without being handed a pointer to it."""
        return self.generation >= 9


GENERIC = Target("generic")
"""The target of a function whose `"target-cpu"` is missing or unknown."""


def _processors() -> dict[str, Target]:
    gfx7 = Target("", 7, 65536)
    gfx9 = Target("", 9, 65536, has_aperture_registers=True)
    cdna = gfx9._replace(max_waves_per_eu=8, has_agpr_allocation=True)
    rdna = gfx9._replace(generation=10, max_waves_per_eu=16, wave_size=32)
    gfx12 = rdna._replace(generation=12)
    families = {
        "600 601 602": Target(""),
        "700 701 702 703 704 705": gfx7,
        "801 802 803 805 810": gfx7._replace(generation=8),
        "900 902 904 906 908 909 90c 9-generic": gfx9,
        "90a 940 941 942 9-4-generic": cdna,
        "950": cdna._replace(lds_limit=163840),
        "1010 1011 1012 1013 10-1-generic": rdna._replace(max_waves_per_eu=20),
        "1030 1031 1032 1033 1034 1035 1036 10-3-generic": rdna,
        "1100 1101 1102 1103 1150 1151 1152 1153 11-generic": rdna._replace(generation=11),
        "1200 1201 12-generic": gfx12,
        "1250 1251": gfx12._replace(lds_limit=327680, has_clusters=True),
    }
    numbered = {
        f"gfx{number}": family._replace(name=f"gfx{number}")
        for numbers, family in families.items()
        for number in numbers.split()
    }
    code_names = {
        "gfx600": "tahiti",
        "gfx601": "pitcairn verde",
        "gfx602": "hainan oland",
        "gfx700": "kaveri",
        "gfx701": "hawaii",
        "gfx703": "kabini mullins",
        "gfx704": "bonaire",
        "gfx801": "carrizo",
        "gfx802": "iceland tonga",
        "gfx803": "fiji polaris10 polaris11",
        "gfx805": "tongapro",
        "gfx810": "stoney",
    }
    named = {name: numbered[key] for key, names in code_names.items() for name in names.split()}
    return numbered | named | {"generic": GENERIC, "generic-hsa": GENERIC}


PROCESSORS = _processors()


def find_target(name: str) -> Target | None:
    """The processor with a number or code name, such as `gfx803`, `fiji` or `gfx90a:xnack+`."""
    return PROCESSORS.get(name.partition(":")[0])


def processor_name(function: ir.Function) -> str:
    """The function's `"target-cpu"`, or the empty string."""
    name = function.attributes.get('"target-cpu"')
    return name if isinstance(name, str) else ""


def target_of(function: ir.Function) -> Target:
    """The processor that a function is compiled for; `GENERIC` if it names none that is known."""
    target = find_target(processor_name(function)) or GENERIC
    features = function.attributes.get('"target-features"')
    if not isinstance(features, str):
        return target
    enabled = {feature[1:]: feature[0] == "+" for feature in features.split(",") if feature}
    if enabled.get("aperture-regs") is False:
        target = target._replace(has_aperture_registers=False)
    if enabled.get("wavefrontsize64"):
        target = target._replace(wave_size=64)
    return target


def stated_numbers(function: ir.Function, name: str, *counts: int) -> tuple[int, ...] | None:
    """The numbers of an attribute such as `"amdgpu-waves-per-eu"="2,4"`; None if it is absent.

    It is an error unless there are as many as one of the `counts`.
    """
    text = function.attributes.get(name)
    if text is None:
        return None
    found = [_NUMBER.fullmatch(part) for part in str(text).split(",")]
    numbers = tuple(int(each[0], 16 if each[1] else 8 if each[2] else 10) for each in found if each)
    if len(numbers) < len(found) or len(numbers) not in counts or max(numbers) >> 32:
        wanted = " or ".join(map(str, counts))
        noun = "number" if counts == (1,) else "numbers between commas"
        given = "nothing" if text is True else f'"{text}"'
        cause = f"{name} of {function.reference} takes {wanted} unsigned {noun}, not {given}"
        raise function.module.error(cause, at=function)
    return numbers


def space_of(value: ir.Value) -> int | None:
    """The address space of a pointer, or of a vector of them."""
    return getattr(value.type.scalar, "address_space", None)


def dynamic_lds_marker(kernel: ir.Function) -> str:
    """The name by which llc finds the start of a kernel's dynamic LDS."""
    return f"llvm.amdgcn.{kernel.name}.dynlds"


def is_amdgpu(module: ir.Module) -> bool:
    """Whether the triple is `amdgcn`, or there is none and the module has an AMDGPU kernel."""
    if module.triple:
        return module.triple.partition("-")[0] == "amdgcn"
    return any(function.calling_convention == "amdgpu_kernel" for function in module.functions)


def is_hsa(module: ir.Module) -> bool:
    """Whether kernels are launched by the HSA runtime, which is assumed if there is no triple."""
    return is_amdgpu(module) and (not module.triple or "amdhsa" in module.triple.split("-"))


def code_object_version(module: ir.Module) -> int:
    """4, 5 or 6, from the module's flag or else its LLVM's default. Another is an `IRError`."""
    flag = module.flag("amdhsa_code_object_version")
    if flag is None:
        flag = module.flag("amdgpu_code_object_version")  # the name up to LLVM 18
    if flag is None:
        llvm = module.dialect.version
        return 4 if llvm < 18 else 5 if llvm < 20 else 6
    if not isinstance(flag, ir.ConstantInt) or flag.value not in (400, 500, 600):
        stated = f"is {flag.value}" if isinstance(flag, ir.ConstantInt) else "is not a number"
        raise module.error(f"the code object version {stated}; it must be 400, 500 or 600")
    return flag.value // 100


def data_layout(module: ir.Module) -> ir.DataLayout:
    """The module's data layout, or the one that llc assumes if it states none."""
    assumed = None if str(module.data_layout) else ir.DataLayout.for_triple(_TRIPLE)
    return assumed or module.data_layout


def is_kernel(function: ir.Function) -> bool:
    """Whether the function is a compute kernel, which the host launches."""
    return function.calling_convention in _KERNELS


def is_entry_point(function: ir.Function) -> bool:
    """Whether the hardware starts the function: it is a kernel or a graphics shader."""
    return function.calling_convention in _ENTRY_POINTS


def is_graphics(function: ir.Function) -> bool:
    """Whether the function has a graphics calling convention, and so no kernel inputs."""
    return function.calling_convention in _GRAPHICS


def kernels(module: ir.Module) -> list[ir.Function]:
    """The kernels that an AMDGPU module defines, in file order; none for another target."""
    if not is_amdgpu(module):
        return []
    return [each for each in module.functions if is_kernel(each) and not each.is_declaration]
