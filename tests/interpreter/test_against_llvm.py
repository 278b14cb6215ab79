"""The interpreter computes what code compiled by LLVM computes."""

import itertools

import pytest

from attributor import ir
from attributor.interpreter import Machine
from benchmarks import interpreter_csmith


@pytest.mark.parametrize("seed", [3, 4, 5])
def test_csmith(llvm, tmp_path, seed):
    llvm.need("csmith", interpreter_csmith.CLANG)
    module, printed = interpreter_csmith.build(seed, tmp_path)
    run = interpreter_csmith.interpret(module)
    assert (str(run), run.stdout) == ("exited 0", printed)


def integer_cases(bits):
    t = f"i{bits}"
    edges = [0, 5, -1, -(1 << bits - 1), (1 << bits - 1) - 1]
    for a, b in itertools.product(edges, repeat=2):
        divides = b and (a, b) != (edges[3], -1)
        for opcode in ["add", "sub", "mul", *["udiv", "sdiv", "urem", "srem"] * bool(divides)]:
            yield t, f"{opcode} {t} {a}, {b}"
        for opcode in ("shl", "lshr", "ashr"):
            yield t, f"{opcode} {t} {a}, {b % bits}"
        for name in ("smax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"):
            yield t, f"call {t} @llvm.{name}.{t}({t} {a}, {t} {b})"
        for name in ("fshl", "fshr"):
            yield t, f"call {t} @llvm.{name}.{t}({t} {a}, {t} 6, {t} {b})"
        for name in ("scmp", "ucmp"):
            yield "i8", f"call i8 @llvm.{name}.i8.{t}({t} {a}, {t} {b})"
        for name in ("sadd", "usub", "smul", "umul"):
            yield f"{{ {t}, i1 }}", f"call {{ {t}, i1 }} @llvm.{name}.with.overflow.{t}({t} {a}, {t} {b})"  # fmt: skip
    for a in edges:
        for name in ("ctpop", "bitreverse"):
            yield t, f"call {t} @llvm.{name}.{t}({t} {a})"
        for name in ("ctlz", "cttz", "abs"):
            yield t, f"call {t} @llvm.{name}.{t}({t} {a}, i1 false)"
        for type in ("half", "float", "x86_fp80"):
            yield type, f"sitofp {t} {a} to {type}"


def float_cases(name):
    type = ir.FloatType(name)
    tiny = 1e-7 if name == "half" else 1e-310 if type.bits > 32 else 1e-40
    edges = [0.0, -0.0, -2.5, 0.1, tiny, float("inf"), float("nan")]
    values = [f"{name} {ir.ConstantFloat(type, edge).reference}" for edge in edges]
    for a, b in itertools.product(values, repeat=2):
        for opcode in ("fadd", "fsub", "fmul", "fdiv", "frem"):
            yield name, f"{opcode} {a}, {b.split()[1]}"
        for predicate in ("olt", "une", "uge", "ord"):
            yield "i1", f"fcmp {predicate} {a}, {b.split()[1]}"
        for function in ("minimum", "maximum", "copysign"):
            yield name, f"call {name} @llvm.{function}({a}, {b})"
        yield name, f"call {name} @llvm.fma({a}, {b}, {values[3]})"
    for a in values:
        for function in ("floor", "ceil", "trunc", "round", "roundeven", "fabs"):
            yield name, f"call {name} @llvm.{function}({a})"
        yield "i8", f"call i8 @llvm.fptosi.sat({a})"
        if type.bits > 16:
            yield "half", f"fptrunc {a} to half"


@pytest.mark.parametrize(
    "cases",
    [
        *(pytest.param(list(integer_cases(bits)), id=f"i{bits}") for bits in (7, 64)),
        *(
            pytest.param(list(float_cases(name)), id=name)
            for name in ("half", "bfloat", "float", "double", "x86_fp80", "fp128")
        ),
    ],
)
def test_arithmetic_agrees_with_the_constant_folder(llvm, cases):
    def results(text):
        module = ir.parse_module(text)
        run = Machine(module).drive(lambda m: [m.call(f"f{n}") for n in range(len(cases))])
        return run.value

    def function(number, type, instruction):
        result = f"ret {type} %r"
        if type in ("half", "bfloat", "float", "double", "x86_fp80", "fp128"):  # NaNs count as one
            bits = f"i{ir.FloatType(type).bits}"
            result = f"%n = fcmp uno {type} %r, %r\n%b = bitcast {type} %r to {bits}\n%s = select i1 %n, {bits} -1, {bits} %b\nret {bits} %s"
            type = bits
        return f"define {type} @f{number}() {{\n%r = {instruction}\n{result}\n}}\n"

    text = "".join(function(number, *case) for number, case in enumerate(cases))
    text = llvm.verify(text)  # which gives each intrinsic its full name
    folded = llvm.run("opt-22", "-S", "-passes=instsimplify", stdin=text)
    assert folded.count("%r = ") < len(cases) / 4
    differences = [
        (case, ours, theirs)
        for case, ours, theirs in zip(cases, results(text), results(folded), strict=True)
        if ours != theirs
    ]
    assert differences == []


def test_generated_programs_agree_with_the_jit():
    pytest.importorskip("llvmlite")
    from benchmarks import interpreter_jit

    verdicts = [interpreter_jit.compare(seed) for seed in range(30)]
    assert "differ" not in verdicts
    assert verdicts.count("agree") >= 10
