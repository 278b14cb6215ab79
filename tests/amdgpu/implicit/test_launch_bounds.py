import pytest

from attributor.ir import IRError
from attributor.passes import run_passes
from tests.amdgpu.implicit.modules import function, kernel, marked, module_of

UNIFORM = "uniform-work-group-size"
SIZE, WAVES = "amdgpu-flat-work-group-size", "amdgpu-waves-per-eu"
GROUPS, CLUSTER = "amdgpu-max-num-workgroups", "amdgpu-cluster-dims"
AGPRS = '"amdgpu-agpr-alloc"'


def inherited(name, *values, own=None, head="internal", others="", cpu="gfx1250"):
    """The attribute of a recursive function two calls below kernels that have these values."""

    def spelled(value):
        return f'"{name}"="{value}"' if value else ""

    text = function("call void @leaf()", name="leaf", attributes=spelled(own), head=head)
    text += function("call void @leaf()") + others
    for n, value in enumerate(values):
        text += kernel("call void @f()", name=f"k{n}", attributes=spelled(value))
    return marked(text, cpu=cpu).function("leaf").attributes.get(f'"{name}"')


@pytest.mark.parametrize(
    ("name", "values", "merged"),
    [
        (UNIFORM, ["true", "true"], "true"),
        (UNIFORM, ["true", None], "false"),
        (SIZE, ["64,128", "256,512"], "64,512"),
        (SIZE, ["64,128", None], None),
        (SIZE, ["128,64"], None),
        (SIZE, ["0x40,0100"], "64,64"),
        (WAVES, ["2,4", "3,6"], "3,6"),
        (WAVES, ["2"], "2,16"),
        (WAVES, ["2,4", None], None),
        (GROUPS, ["100,8,32", "16,10,99"], "100,10,99"),
        (GROUPS, ["1,2,3", None], None),
        (CLUSTER, ["2,2,1", "2,2,1"], "2,2,1"),
        (CLUSTER, ["2,2,1", "4,1,1"], None),
    ],
)
def test_callers_are_merged(name, values, merged):
    assert inherited(name, *values) == merged


@pytest.mark.parametrize(
    ("name", "value"), [(SIZE, "1,64"), (WAVES, "2,4"), (GROUPS, "1,1,1"), (UNIFORM, "true")]
)
def test_every_caller_must_be_known(name, value):
    assert inherited(name, value) == value
    assert inherited(name, value, head="") in (None, "false")
    assert inherited(name, value, others="@hook = global ptr @leaf\n") in (None, "false")


def test_what_a_function_states_itself_counts():
    assert inherited(SIZE, "1,64", own="128,256") == "128,256"
    assert inherited(WAVES, "1,2", own="4,8") == "4,8"
    assert inherited(GROUPS, "256,128,2048", own="512,256,1024") == "256,128,1024"
    assert inherited(UNIFORM, None, own="true") == "false"


def test_clusters_are_only_for_targets_that_have_them():
    assert inherited(CLUSTER, "2,2,1", cpu="gfx90a") is None


@pytest.mark.parametrize(
    ("name", "value"), [(SIZE, "64"), (WAVES, "many"), (GROUPS, "1,2,-3"), (WAVES, "9999999999")]
)
def test_a_malformed_bound_is_an_error(name, value):
    with pytest.raises(IRError, match=f'"{name}" of @k0 takes .*, not "{value}"'):
        inherited(name, value)


def allocation(*lines, others="", cpu="gfx90a"):
    text = others + function(*lines) + kernel("call void @f()")
    return marked(text, cpu=cpu).function("k").attributes.get(AGPRS)


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ('call void asm "", "v,~{vcc},~{v9}"(i32 0)', 0),
        ('call void asm "", "a"(i32 0)', 1),
        ('call void asm "", "a,a"(i32 0, <4 x i32> poison)', 8),
        ('call void asm "", "~{a7}"()', 8),
        ('call i64 asm "", "={a[2:3]},a"(i32 0)', 5),
        ('call i32 asm "", "=a,a"(i32 0)', 1),
        ('call i32 asm "", "=&a,a"(i32 0)', 2),
        ('call i32 asm "", "=a,0,a"(i32 0, i32 1)', 2),
        ('call {i32, i64} asm "", "=v,=a"()', 2),
        ('call i32 @llvm.read_register.i32(metadata !{!"a3"})', 4),
    ],
)
def test_agprs_of_inline_assembly(line, count):
    assert allocation(line) == str(count)


def test_agprs_are_not_written_for_unseen_code_or_other_targets():
    assert allocation("call void @g()", others="declare void @g()\n") is None
    assert allocation("call void @g()", others=f'declare void @g() {AGPRS}="4"\n') == "4"
    assert allocation("call void @g()", others=function(name="g", attributes=f'{AGPRS}="8"')) == "8"
    assert allocation(cpu="gfx908") is None
    unoptimized = function(name="g", attributes="noinline optnone")
    assert allocation("call void @g()", others=unoptimized) is None


def test_too_few_stated_agprs_are_raised_with_a_warning():
    text = kernel('call void asm "", "~{a7}"()', attributes=f'{AGPRS}="0,32"')
    module = module_of(text, cpu="gfx942")
    assert len(run_passes(module, "amdgpu-attributor").warnings) == 1
    assert module.function("k").attributes[AGPRS] == "8,32"


@pytest.mark.parametrize(
    "line", ['call void asm "", "~{a7}"()', "call void @weak()", "call void %pointer()"]
)
def test_unseen_code_does_not_excuse_too_few_agprs(line):
    text = "declare void @foreign()\n@hook = global ptr @weak\n"
    text += function('call void asm "", "~{a7}"()', name="weak", head="weak")
    text += kernel(
        "call void @foreign()", line, parameters="ptr %pointer", attributes=f'{AGPRS}="0"'
    )
    module = module_of(text, cpu="gfx942")
    assert len(run_passes(module, "amdgpu-attributor").warnings) == 1
    assert module.function("k").attributes[AGPRS] == "8"
