"""Corners in which a plausible rule is wrong: each module is right only by the language reference.

In `traps/`, a claim is `attribute [position] = value` about the solve, or `keeps TEXT` or
`drops TEXT` about the function after the pass.
"""

from pathlib import Path

import pytest

from attributor import attributes, parse_module, read_module, run_passes, solve
from attributor.engine import FLAG
from tests.attributes.expectations import claims_in, position_in

FILES = sorted((Path(__file__).parent / "traps").glob("*.ll"))


def optimised(path, **options):
    module = read_module(path)
    run_passes(module, "attributor", options=options)
    return module


@pytest.mark.parametrize("claim", list(claims_in(FILES)), ids=str)
def test_a_trap(claim):
    verb, _, text = claim.text.partition(" ")
    if verb in ("keeps", "drops"):
        after = str(optimised(claim.path).function(claim.function))
        assert (text in after) == (verb == "keeps"), after
        return
    question, _, expected = claim.text.partition(" = ")
    solution = solve(read_module(claim.path), [])
    attribute = getattr(attributes, verb)
    position = position_in(solution.program.module.function(claim.function), *question.split()[1:])
    if attribute.lattice is FLAG:
        assert ("yes" if solution.get(attribute, position) else "no") == expected
    else:
        assert solution.text(attribute, position) == expected


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_output_is_valid_and_the_same_under_any_schedule(path, llvm):
    module = optimised(path, **{"attributor-verify": True})
    once = module.text()
    for seed in (1, 2, 3):
        assert optimised(path, **{"attributor-shuffle": seed}).text() == once
    llvm.verify(once)


@pytest.mark.parametrize(
    ("declaration", "code"),
    [
        ("void @llvm.memcpy.odd(ptr)", "call void @llvm.memcpy.odd(ptr %p)"),
        ("void @llvm.lifetime.start.odd()", "call void @llvm.lifetime.start.odd()"),
        ("i8 @llvm.smax.i8(i8)", "%v = call i8 @llvm.smax.i8(i8 1)"),
        ("i8 @llvm.expect.i8(i64, i64)", "%v = call i8 @llvm.expect.i8(i64 1, i64 1)"),
        ('ptr @new() allockind("alloc,zeroed") allocsize(3)', "%v = call ptr @new()"),
        ("!callback !{!0} void @broker(ptr)", "call void @broker(ptr @local)"),
        ("void @unused()", "%v = load ptr, ptr %p, !align !{}, !dereferenceable !0"),
        ("void @unused()", "%v = load i8, ptr %p, !range !0"),
    ],
)
def test_a_malformed_intrinsic_or_annotation_says_nothing(declaration, code):
    module = parse_module(f"""
        declare {declaration}
        define internal void @local() {{ ret void }}
        define void @f(ptr %p) {{ {code}  ret void }}
        !0 = !{{!"text"}}
    """)
    solution = solve(module, attributes.CORE)
    value = module.function("f").entry.instructions[0]
    assert solution.get(attributes.potential_constants, value) is None
    assert solution.text(attributes.integer_range, value) == "any"
    assert solution.get(attributes.align, value) == 1
    assert solution.get(attributes.dereferenceable_or_null, value) == 0


def test_a_chain_of_dead_copies_goes_in_one_round():
    links = "".join(
        f"""
        @g{n + 1} = internal global i32 0
        define void @f{n}() {{ %v = load i32, ptr @g{n}  store i32 %v, ptr @g{n + 1}  ret void }}"""
        for n in range(5)
    )
    remarks = run_passes(parse_module("@g0 = global i32 0" + links), "attributor").remarks
    names = [remark.name for remark in remarks]
    assert names[: names.index("Unused")].count("DeadStore") == 5


@pytest.mark.parametrize("opaque", [False, True])
def test_an_opaque_model_stands_for_the_body(opaque):
    module = parse_module("define void @step() { ret void }")
    model = attributes.CallModel("void @step() nounwind", opaque=opaque)
    solution = solve(module, [], call_models=[model])
    assert solution.get(attributes.nounwind, module.function("step"))
    assert solution.get(attributes.nosync, module.function("step")) != opaque


@pytest.mark.parametrize(("version", "holds"), [(19, False), (21, False), (22, True)])
def test_an_older_norecurse_caller_may_be_called_back(version, holds):
    text = """
    define internal void @f(i1 %again) {
      br i1 %again, label %more, label %done
    more: call void @once()  br label %done
    done: ret void
    }
    define void @once() norecurse { call void @f(i1 false)  ret void }
    define i32 @main() norecurse { call void @f(i1 true)  ret i32 0 }
    """
    module = parse_module(text, llvm_version=version)
    assert solve(module, []).get(attributes.norecurse, module.function("f")) is holds
