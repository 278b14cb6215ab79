import re

import pytest

from amdgpu import targets
from attributor.ir import IRError, parse_module

HSA = 'target triple = "amdgcn-amd-amdhsa"\n'


def function_with(attributes):
    return parse_module(f"define void @f() {attributes} {{ ret void }}").function("f")


def with_version(flag, name="amdhsa_code_object_version"):
    return parse_module(f'{HSA}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !"{name}", {flag}}}')


def test_a_processor_is_found_by_number_or_name():
    assert targets.find_target("fiji") is targets.find_target("gfx803")
    assert targets.find_target("gfx90a:xnack+").name == "gfx90a"
    assert targets.find_target("pentium") is None


@pytest.mark.parametrize(
    ("name", "limit"),
    [("tahiti", 32768), ("kaveri", 65536), ("gfx950", 163840), ("gfx1250", 327680)],
)
def test_lds_limits(name, limit):
    target = targets.target_of(function_with(f'"target-cpu"="{name}"'))
    assert (target.lds_limit, target.is_named) == (limit, True)


@pytest.mark.parametrize("attributes", ["", '"target-cpu"', '"target-cpu"="gfx9999"'])
def test_without_a_known_processor_the_oldest_is_assumed(attributes):
    target = targets.target_of(function_with(attributes))
    assert (target.is_named, target.has_aperture_registers) == (False, False)


def test_the_last_mention_of_a_feature_counts():
    features = '"target-features"="-wavefrontsize64,+wavefrontsize64,-aperture-regs"'
    target = targets.target_of(function_with(f'"target-cpu"="gfx1030" {features}'))
    assert target.wave_size == 64
    assert not target.has_aperture_registers


def test_every_processor_is_as_llvm_has_it(llvm):
    names = sorted(targets.PROCESSORS.keys() - {"gfx940", "gfx941"})  # LLVM 21 dropped those
    text = HSA + "".join(
        f'define amdgpu_kernel void @"{name}"() "target-cpu"="{name}" "amdgpu-waves-per-eu"="2" '
        f'"amdgpu-flat-work-group-size"="1,64" {{ call void @"{name}.traps"() ret void }}\n'
        f'define internal void @"{name}.traps"() "target-cpu"="{name}" '
        "{ call void @llvm.trap() ret void }\n"
        for name in names
    )
    module = parse_module(llvm.run("opt-22", "-S", "-passes=amdgpu-attributor", stdin=text))
    for name in names:
        target, function = targets.PROCESSORS[name], module.function(f"{name}.traps")
        assert function.has('"amdgpu-no-queue-ptr"') == target.has_doorbell_id, name
        assert function.has('"amdgpu-agpr-alloc"') == target.has_agpr_allocation, name
        waves = function.attributes['"amdgpu-waves-per-eu"']
        assert waves == f"2,{target.max_waves_per_eu}", name


def test_code_object_versions():
    assert targets.code_object_version(parse_module(HSA)) == 6
    assert targets.code_object_version(parse_module(HSA, llvm_version=16)) == 4
    assert targets.code_object_version(with_version("i32 400")) == 4
    assert targets.code_object_version(with_version("i32 500", "amdgpu_code_object_version")) == 5


@pytest.mark.parametrize(("flag", "said"), [("i32 300", "is 300"), ('!"5"', "is not a number")])
def test_another_code_object_version_is_refused(flag, said):
    with pytest.raises(IRError, match=re.escape(said)):
        targets.code_object_version(with_version(flag))


def test_kernels_are_listed_only_for_amdgpu():
    text = """
    define amdgpu_kernel void @k() { ret void }
    define amdgpu_ps void @shader() { ret void }
    declare amdgpu_kernel void @elsewhere()
    """
    module = parse_module(text)
    assert targets.kernels(module) == [module.function("k")]
    assert targets.is_entry_point(module.function("shader"))
    assert targets.is_hsa(module)
    module.triple = "amdgcn-amd-amdpal"
    assert not targets.is_hsa(module)
    module.triple = "nvptx64-nvidia-cuda"
    assert targets.kernels(module) == []
