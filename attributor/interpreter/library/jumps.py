"""Bodies for `setjmp` and `longjmp`."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, NoReturn

from ..observe.rules import LostBytes
from ..values import UNDEF, Byte, MemoryObject, Pointer, Value, identical, start_of
from .prototypes import Library

if TYPE_CHECKING:
    from ..machine.api import Machine
    from ..machine.compiler import Site
    from ..machine.executor import Frame

_BUFFER_BYTES = 8  # every `jmp_buf` has at least these

JUMPS = Library()


class Landing(NamedTuple):
    """A call of `setjmp`, with what each stack object of its caller held then."""

    frame: Frame
    site: Site
    stack: dict[MemoryObject, list[Byte]]

    @property
    def is_live(self) -> bool:
        """A tail call ends its caller's frame. LLVM marks calls so after its own setjmp, though."""
        caller, is_builtin = self.frame.activation, self.site.call.callee.name.startswith("llvm.")
        return not caller.ended and (is_builtin or not caller._is_in_tail_call)


class Jumped(BaseException):
    """A `longjmp` on its way to its landing."""

    def __init__(self, landing: Landing, value: int) -> None:
        self.landing, self.value = landing, value


def _landings(machine: Machine) -> dict[Pointer, Landing]:
    landings: dict[Pointer, Landing] = machine.state.setdefault(("setjmp", machine.thread), {})
    return landings


def live_buffers(machine: Machine) -> list[Pointer]:
    """The buffers that `longjmp` may be given now."""
    return [buffer for buffer, landing in _landings(machine).items() if landing.is_live]


@JUMPS.define("setjmp _setjmp llvm.eh.sjlj.setjmp", "int(ptr)")
@JUMPS.define("sigsetjmp __sigsetjmp", "int(ptr, int)")
def _set_jump(machine: Machine, buffer: Value, saves_mask: Value = 0) -> int:
    frame, site = machine._executor.calling_frame(), machine._core.thread.frames[-1].site
    if site is None:
        machine.unsupported("setjmp as a callback")
    machine.write(buffer, [UNDEF] * _BUFFER_BYTES)
    _landings(machine)[buffer] = Landing(frame, site, {each: each.cells[:] for each in frame.stack})
    return 0


@JUMPS.define("llvm.frameaddress", "ptr(constant)")
def _frame_address(machine: Machine, level: int) -> Pointer:
    """`__builtin_setjmp` saves it. It names the frame, whose contents are the target's secret."""
    if level:
        machine.unsupported("the address of an outer frame")
    frame = machine._executor.calling_frame()
    target = next((each for each in frame.stack if each.family == "frame"), None)
    if target is None:
        target = machine._memory.allocate("stack", 0, 16, 0, family="frame")
        frame.stack.append(target)
    return start_of(target)


@JUMPS.define("llvm.eh.sjlj.longjmp", "void(ptr)")
@JUMPS.define("longjmp _longjmp siglongjmp __longjmp_chk", "any(ptr, int)")
def long_jump(machine: Machine, buffer: Value, value: Value = 1) -> NoReturn:
    machine.read(buffer, _BUFFER_BYTES)
    machine.touch_inaccessible()
    if buffer not in live_buffers(machine):
        machine.undefined("longjmp", f"no call in progress has given {buffer} to setjmp")
    landing = _landings(machine)[buffer]
    if machine._core.is_strict:
        for target, before in landing.stack.items():
            pairs = enumerate(zip(before, target.cells, strict=True), target.address)
            changed = {address for address, pair in pairs if not identical(*pair)}
            LostBytes(target, changed, "longjmp", "is a local that changed after setjmp")
    raise Jumped(landing, machine.integer(value) or 1)
