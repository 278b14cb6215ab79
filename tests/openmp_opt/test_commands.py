"""The command line knows the package's passes, switches and attributes."""

import pytest

from attributor.cli import main
from tests.openmp_opt.compilers import PROGRAMS, kernels_of, optimised


@pytest.fixture
def run(compiled, tmp_path, capsys):
    path = tmp_path / "module.ll"
    path.write_text(compiled("two_kernels", "-g"))

    def command(name, *arguments):
        assert main([name, str(path), *arguments]) == 0
        return "".join(capsys.readouterr())

    return command


@pytest.fixture
def kernels(compiled):
    """The kernel that can be made SPMD, and the one that calls a weak function."""
    return [each.name for each in kernels_of(optimised(compiled("two_kernels", "-g"), "verify")[0])]


def test_analyze_shows_mode_regions_guards_and_shared_bytes(run, kernels):
    shown = run("analyze", "-f", kernels[0])
    for fact in (
        "kernel_mode(generic)",
        "spmd",
        "parallel_regions(@step_omp_outlined)",
        "shared_bytes(8)",
        "guarded_instructions(",
    ):
        assert fact in shown


def test_why_names_the_call_chain_the_line_and_a_remedy(run, kernels):
    shown = run("why", kernels[1], "spmd")
    line = (PROGRAMS / "two_kernels.c").read_text().splitlines().index("    hook(out);") + 1
    assert f"@{kernels[1]}_omp_outlined" in shown
    assert f"two_kernels.c:{line}:5: hook(out);" in shown
    assert "#pragma omp assumes no_openmp" in shown


def test_remarks_have_llvms_numbers_and_a_source_line(run):
    flags = ["-passes=openmp-opt", "-disable-output", "-pass-remarks=openmp-opt"]
    (line,) = (each for each in run("opt", *flags).splitlines() if each.endswith("[OMP120]"))
    assert "two_kernels.c:16:" in line
    assert "[OMP120]" not in run("opt", *flags, "-openmp-opt-disable-spmdization")
