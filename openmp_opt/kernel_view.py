"""The OpenMP columns of the explorer's table of kernels."""

from attributor.report import KernelView
from openmp_opt import kernel_mode, spmd, virtual_uses
from openmp_opt.runtime.kernels import kernel_functions

VIEW = KernelView(
    kernels=kernel_functions,
    columns={"Mode": kernel_mode, "Can be SPMD": spmd},
    passes_before="openmp-opt",
    virtual_uses_of=virtual_uses,
)
