"""Print the instructions, registers and shared memory of each kernel, by LLVM's route and ours.

Each source is built at -O2 up to the code that a GPU would load. Nothing is run. It needs clang-19
with libomp-19-dev and the CUDA toolkit for OpenMP, and clang-22 with rocm-device-libs for HIP.
"""

import argparse
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

KERNELS = Path(__file__).with_name("kernels")
LAUNCHER = (sys.executable, "-m", "attributor", "cc")
NVIDIA = (
    "--offload-arch=sm_90",
    "--libomptarget-nvptx-bc-path=/usr/lib/llvm-19/lib",
    "-Wno-unknown-cuda-version",
)
TARGETS = {
    "sm_90": NVIDIA,
    "sm_90+lto": (*NVIDIA, "-foffload-lto"),
    "gfx90a": (
        "--offload-arch=gfx90a",
        "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
    ),
}
OPENMP = ("clang-19", "-fopenmp", "-shared", "-fPIC")
HIP = ("clang-22", "--offload-device-only", "--no-gpu-bundle-output", "-mcode-object-version=5")
ENVIRONMENT = {**os.environ, "PATH": f"{os.environ['PATH']}:/usr/lib/llvm-22/bin"}  # for ld.lld
TOLERANCE = 1.1
NOP = 0x918
REGISTER_COUNT = rb"\x04\x2f\x08\x00"  # starts a record of a function's symbol and its count


class Size(NamedTuple):
    """The instructions are those of the kernel and of all functions that are left beside it."""

    instructions: int
    registers: int
    shared_bytes: int


def output_of(*command: object, folder: Path | None = None) -> str:
    words = list(map(str, command))
    try:
        done = subprocess.run(words, capture_output=True, text=True, cwd=folder, env=ENVIRONMENT)
    except FileNotFoundError:
        sys.exit(f"error: {words[0]} is not installed")
    if done.returncode:
        sys.exit(f"error: `{' '.join(words)}` failed:\n{done.stderr}")
    return done.stdout


def build(source: Path, target: str, launcher: Sequence[str], folder: Path) -> Path:
    """The code object for the GPU."""
    compiler, built = HIP if source.suffix == ".hip" else OPENMP, folder / "built"
    output_of(*launcher, *compiler, "-O2", "-nogpuinc", *TARGETS[target], source, "-o", built)
    if compiler is HIP:
        return built
    output_of("clang-offload-packager-19", built, "--image=kind=openmp", folder=folder)
    (image,) = folder.glob("built-*")
    return image


def most(pattern: str, text: str) -> int:
    return max(map(int, re.findall(pattern, text)))


def size_on_nvidia(cubin: Path) -> Size:
    """Each instruction of sm_90 has 16 bytes."""
    table = output_of("llvm-readobj-22", "--sections", "--elf-output-style=JSON", cubin)
    headers, data = (
        [each["Section"] for each in json.loads(table)[0]["Sections"]],
        cubin.read_bytes(),
    )

    def named(prefix: str) -> list[dict]:
        return [each for each in headers if each["Name"]["Name"].startswith(prefix)]

    def contents(prefix: str) -> bytes:
        return b"".join(data[each["Offset"] :][: each["Size"]] for each in named(prefix))

    opcodes = [word & 0xFFF for (word,) in struct.iter_unpack("<H14x", contents(".text."))]
    counts = re.findall(rb"(?s)" + REGISTER_COUNT + rb".{4}(.)", contents(".nv.info"))
    shared = max((each["Size"] for each in named(".nv.shared.__omp")), default=0)
    return Size(len(opcodes) - opcodes.count(NOP), max(map(ord, counts)), shared)


def size_on_amd(code_object: Path) -> Size:
    code = output_of("llvm-objdump-22", "-d", code_object)
    notes = output_of("llvm-readobj-22", "--notes", code_object)
    return Size(
        len(re.findall(r"(?m)^\t(?!s_nop|s_code_end)[a-z]+_", code)),
        most(r"\.vgpr_count: +(\d+)", notes),
        most(r"\.group_segment_fixed_size: +(\d+)", notes),
    )


def measure(source: Path, target: str, launcher: Sequence[str] = ()) -> Size:
    with tempfile.TemporaryDirectory() as folder:
        built = build(source, target, launcher, Path(folder))
        return size_on_amd(built) if target == "gfx90a" else size_on_nvidia(built)


def cell(llvm: int, ours: int) -> str:
    """Bold if ours is beyond the tolerance."""
    return f"{llvm:,} / " + (f"**{ours:,}**" if ours > TOLERANCE * llvm else f"{ours:,}")


def main() -> None:
    sources = {
        each.stem: each for each in [*sorted(KERNELS.glob("*.c")), *sorted(KERNELS.glob("*.hip"))]
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", action="append", choices=sources, help="default: all")
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    options = parser.parse_args()
    print("| Kernel | Target | Instructions | Registers | Shared bytes |\n|---|---|--:|--:|--:|")
    for source in map(sources.__getitem__, options.kernel or sources):
        for target in options.target or TARGETS:
            if source.suffix != ".hip" or target == "gfx90a":
                cells = map(cell, measure(source, target), measure(source, target, LAUNCHER))
                print(f"| `{source.name}` | {target} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
