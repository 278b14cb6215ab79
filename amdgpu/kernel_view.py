"""The AMDGPU columns of the explorer's table of kernels."""

from __future__ import annotations

from collections.abc import Iterator

from amdgpu import targets
from amdgpu.implicit import hidden_arguments, hostcall
from amdgpu.lds import Frame, lds_frame
from attributor.report import KernelView


def _spans(frame: Frame | None) -> Iterator[tuple[str, int, int | None]]:
    if frame is None:
        return
    end = 0
    for variable, address in frame.addresses.items():
        yield str(variable), address, variable.size
        end = max(end, address + variable.size)
    if end < frame.static_size:  # a lowered kernel may state more than it is seen to use
        yield "(reserved)", end, frame.static_size - end
    if frame.dynamic:
        yield " = ".join(map(str, frame.dynamic)), frame.size, None


VIEW = KernelView(
    kernels=lambda program: targets.kernels(program.module),
    columns={"Hostcall": hostcall, "Hidden arguments": hidden_arguments, "LDS frame": lds_frame},
    pictures={"LDS frame": _spans},
    passes_after="amdgpu-attributor,amdgpu-lower-module-lds",
)
