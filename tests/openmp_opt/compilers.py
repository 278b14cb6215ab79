"""Device IR from real front ends, and ways to look at what the passes make of it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from attributor import parse_module, run_passes, solve
from attributor.ir import Call
from openmp_opt import kernel_mode

PROGRAMS = Path(__file__).with_name("programs")
TRIPLES = {"sm_90": "nvptx64-nvidia-cuda", "gfx90a": "amdgcn-amd-amdhsa"}
GENERIC, SPMD, TURNED = "generic", "SPMD", "generic turned SPMD"
_UNOPTIMISED = ("-O1", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names")
_DEVICE_ONLY = ("-fopenmp", "--offload-device-only", "-nogpulib", "-nogpuinc", "-S", "-emit-llvm")


class Compilers:
    def __init__(self, llvm):
        self._llvm = llvm
        self._made = {}

    def __call__(self, name, *flags, version=19, gpu="sm_90"):
        """A program of the folder `programs`, by its stem."""
        key = (name, flags, version, gpu)
        if key not in self._made:
            (path,) = PROGRAMS.glob(f"{name}.*")
            front_end = self._flang if path.suffix == ".f90" else self._clang
            self._made[key] = front_end(version, gpu, *flags, path, "-o", "-")
        return self._made[key]

    def _clang(self, version, gpu, *rest):
        target = [f"--offload-arch={gpu}"]
        if gpu == "sm_90":
            target += ["--cuda-feature=+ptx78", "--cuda-path=/nonexistent"]
        return self._llvm.run(f"clang-{version}", *_DEVICE_ONLY, *_UNOPTIMISED, *target, *rest)

    def _flang(self, version, gpu, *rest):
        flags = ["-debug-info-kind=standalone" if each == "-g" else each for each in rest]
        target = ("-triple", TRIPLES[gpu], "-target-cpu", gpu)
        device = ("-fopenmp", "-fopenmp-is-target-device", "-emit-llvm")
        with TemporaryDirectory() as folder:
            modules = ("-module-dir", folder)
            return self._llvm.run(f"flang-{version}", "-fc1", *target, *device, *modules, *flags)


def optimised(text, pipeline="openmp-opt", **switches):
    """The new module and the remarks. `disable_folding=True` is -openmp-opt-disable-folding."""
    module = parse_module(text)
    options = {f"openmp-opt-{name.replace('_', '-')}": value for name, value in switches.items()}
    return module, run_passes(module, pipeline, options=options).remarks


def kernels_of(module):
    return list(kernel_mode.positions(solve(module, []).program))


def modes(module):
    solution = solve(module, [])
    return [solution.text(kernel_mode, each) for each in kernels_of(module)]


def calls(function, callee):
    return [i for i in function.instructions() if isinstance(i, Call) and i.callee.name == callee]


def numbers(remarks):
    return {int(remark.name.removeprefix("OMP")) for remark in remarks}
