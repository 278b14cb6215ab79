import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

from attributor.ir import parse_module
from attributor.passes import run_passes

PROGRAMS = Path(__file__).parent / "programs"
LEVELS = {
    "O0": "-O0 -Xclang -disable-O0-optnone",
    "unoptimized": "-O1 -Xclang -disable-llvm-passes",
    "O2": "-O2",
    "optnone": "-O0",
}


class Host:
    """Compiles HIP programs for the host, and runs them against the mock runtime."""

    def __init__(self, llvm, folder):
        self.llvm, self.folder = llvm, folder
        self.compile = cache(self._compile)
        self.run = cache(self._run)

    def _compile(self, name, level="unoptimized", version=22, flags=""):
        words = f"-x hip --offload-arch=gfx90a -nogpuinc -nogpulib --cuda-host-only {LEVELS[level]} {flags}"
        source = PROGRAMS / f"{name}.hip"
        text = self.llvm.run(
            f"clang-{version}", *words.split(), "-S", "-emit-llvm", source, "-o", "-"
        )
        # The device compilation would define these.
        text = re.sub(
            r"(@__hip_gpubin\w* =) external hidden .*global ptr", r"\1 weak global ptr null", text
        )
        return re.sub(r"(@__hip_fatbin\w* =) external constant i8", r"\1 weak constant i8 0", text)

    def _run(self, name, *texts):
        """What the linked modules print, and how many pushes they make."""
        runtime, program = self.folder / "runtime.o", self.folder / "program"
        if not runtime.exists():
            self.llvm.run("clang-22", "-c", PROGRAMS / "mock_runtime.c", "-o", runtime)
        files = [self.folder / f"{index}.ll" for index in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            # An AArch64 dim3 also travels in two registers, so that IR runs here once retargeted.
            target = r'(?m)^target .*|"(target-cpu|target-features|tune-cpu)"="[^"]*"'
            file.write_text(re.sub(target, "", text))
        verify = "-fverify-intermediate-code"
        self.llvm.run("clang-22", "-w", verify, *files, runtime, "-lstdc++", "-o", program)
        sizes = re.search(r"// ARGS: (.*)", (PROGRAMS / f"{name}.hip").read_text())
        environment = {"ARGS": sizes[1] if sizes else ""}
        done = subprocess.run(
            [program], env=environment, capture_output=True, text=True, timeout=20
        )
        assert done.returncode == 0
        return done.stdout, done.stderr.count("push")


@pytest.fixture(scope="session")
def host(llvm, tmp_path_factory):
    return Host(llvm, tmp_path_factory.mktemp("hip"))


@pytest.fixture(scope="session")
def transform():
    def transform(text, pipeline, **options):
        module = parse_module(text)
        report = run_passes(module, f"{pipeline},verify", **options)
        return module.text(), report

    return transform
