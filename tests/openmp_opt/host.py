"""Runs a device module on the CPU, against LLVM 19's own device runtime.

The module is for nvptx64, and its kernels take one `int *out`. They run in source order on one
team, whose threads are the coroutines of team_host.c.
"""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
_NO_OPENMP_OPT = "-openmp-opt-disable"
_SHARED_VARIABLE = r"(?m)^(@\S+ = (?!external)[^(]*addrspace\(3\) global .*?)(, align \d+)?$"


class Host:
    def __init__(self, llvm, folder):
        self._llvm, self._folder = llvm, folder
        self._scheduler = folder / "team_host.o"
        llvm.run(
            "clang-19", "-c", "-ffunction-sections", HERE / "team_host.c", "-o", self._scheduler
        )

    def runtime(self, target="nvptx-sm_90"):
        libraries = Path(self._llvm.run("llvm-config-19", "--libdir").strip())
        path = libraries / f"libomptarget-{target}.bc"
        if not path.exists():
            pytest.skip(f"{path} is missing; Debian has it in libomp-19-dev")
        return path

    def link(self, text, target="nvptx-sm_90"):
        """The module as the link-time pipeline sees it. `hook` stays replaceable."""
        whole, public = self._folder / "whole.bc", "__omp_*,hook,malloc,free"
        self._llvm.run("llvm-link-19", "-", self.runtime(target), "-o", whole, stdin=text)
        keep = f"-internalize-public-api-list={public}"
        return self._llvm.run("opt-19", "-S", "-passes=internalize", keep, whole)

    def finish(self, text):
        """The module after LLVM's last pass, as the documented build has it."""
        words = ("--target=nvptx64-nvidia-cuda", "-nogpulib", "-O2", "-mllvm", _NO_OPENMP_OPT)
        files = ("-S", "-emit-llvm", "-x", "ir", "-", "-o", "-")
        compiled = self._llvm.run("clang-19", *words, *files, stdin=text)
        return self.optimise_linked(self.link(compiled))

    def optimise_linked(self, text):
        return self._llvm.run("opt-19", "-S", "-passes=lto<O2>", _NO_OPENMP_OPT, stdin=text)

    def run(self, text):
        """The words of `out` that are not zero. Fails on a deadlock, a crash or a race."""
        device, program = self._folder / "device.ll", self._folder / "team"
        linked = self._llvm.run(
            "llvm-link-19", "-S", "--only-needed", "-", self.runtime(), stdin=text
        )
        device.write_text(_for_the_cpu(linked) + _kernel_table(linked))
        flags = ("-w", "-ffunction-sections", "-Wl,--gc-sections")
        self._llvm.run("clang-19", *flags, device, self._scheduler, "-o", program)
        ascending, descending = (_output(program, order) for order in ("ascending", "descending"))
        assert ascending == descending, "race: the result depends on the order of the threads"
        return ascending.split()


def _output(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert done.returncode == 0, f"status {done.returncode}: {done.stderr}"
    return done.stdout


def _for_the_cpu(text):
    """Each NVVM intrinsic becomes a function of team_host.c, and shared memory a section."""
    text = re.sub(r"(?m)^target (triple|datalayout).*$", "", text)
    text = re.sub(r"@llvm\.(nvvm[\w.]+)", lambda match: "@" + match[1].replace(".", "_"), text)
    text = re.sub(_SHARED_VARIABLE, r'\1, section "team_shared"\2', text)
    text = re.sub(r'"target-(cpu|features)"="[^"]*"', "", text)
    return re.sub(r"(?m)^attributes (#\d+) = \{\s*\}", r"attributes \1 = { nounwind }", text)


def _kernel_table(text):
    names = re.findall(r"(?m)^@(\w+)_kernel_environment =", text)
    names.sort(key=lambda name: int(name.rpartition("_l")[2]))  # a name ends in its source line
    words = [f"ptr @{name}{suffix}" for name in names for suffix in ("", "_kernel_environment")]
    words.append("ptr null")
    return f"@kernels = constant [{len(words)} x ptr] [{', '.join(words)}]\n"
