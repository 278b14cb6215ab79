"""Each operation gives only numbers of the classes deduced for it, at the ends of every class."""

import re
from itertools import product

import pytest

from attributor import parse_module, solve
from attributor.attributes import Result, nofpclass
from attributor.interpreter import run
from attributor.testing import ORACLES

_MAGNITUDES = {
    "zero": [0],
    "sub": [1, 0x3FF],
    "norm": [0x400, 0x401, 0x3C00, 0x7BFF],
    "inf": [0x7C00],
}
HALVES = {
    sign + name: [f"0xH{bit | each:04X}" for each in ends]
    for sign, bit in (("p", 0), ("n", 0x8000))
    for name, ends in _MAGNITUDES.items()
} | {"qnan": ["0xH7E00"]}
BINARY = [
    *(f"{name} half %a, %b" for name in ("fadd", "fsub", "fmul", "fdiv", "frem")),
    *(
        f"call half @llvm.{name}.f16(half %a, half %b)"
        for name in ("copysign", "minnum", "maximum", "minimumnum")
    ),
    "call half @llvm.fma.f16(half %a, half %a, half %b)",
]
UNARY = [
    f"call half @llvm.{name}.f16(half %a)"
    for name in ("sqrt", "floor", "ceil", "round", "exp", "log2", "sin", "canonicalize")
]


def only(name):
    return f"noundef nofpclass({' '.join(each for each in [*HALVES, 'snan'] if each != name)})"


@pytest.mark.parametrize("mode", ["ieee", "preserve-sign"])
@pytest.mark.parametrize("code", BINARY + UNARY)
def test_an_operation_stays_in_its_classes(code, mode):
    pairs = list(product(HALVES, HALVES if "%b" in code else ["pzero"]))
    functions = [
        f'define half @{a}.{b}(half {only(a)} %a, half {only(b)} %b) "denormal-fp-math"="{mode}"'
        f" {{ %r = {code}  ret half %r }}"
        for a, b in pairs
    ]
    calls = [
        f"call half @{a}.{b}(half {x}, half {y})"
        for a, b in pairs
        for x, y in product(HALVES[a], HALVES[b])
    ]
    if code.startswith("call"):
        functions.append(re.sub(" %[ab]", "", code.replace("call", "declare")))
    module = parse_module("\n".join([*functions, "define void @main() {", *calls, "ret void }"]))
    solution, recorded = solve(module, []), run(module, module.function("main"), [])
    assert len(recorded.calls) > len(calls)
    for a, b in pairs:
        result = Result(module.function(f"{a}.{b}"))
        ruled_out = solution.get(nofpclass, result)
        assert ruled_out
        assert list(ORACLES[nofpclass](recorded, result, ruled_out)) == []
