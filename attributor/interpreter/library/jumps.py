"""Bodies for `setjmp` and `longjmp`."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, NoReturn

from ..observe.rules import LostBytes
from ..values import UNDEF, Byte, MemoryObject, Pointer, Value, identical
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


class Jumped(BaseException):
    """A `longjmp` on its way to its landing."""

    def __init__(self, landing: Landing, value: int) -> None:
        self.landing, self.value = landing, value


def _landings(machine: Machine) -> dict[Pointer, Landing]:
    landings: dict[Pointer, Landing] = machine.state.setdefault(("setjmp", machine.thread), {})
    return landings


def live_buffers(machine: Machine) -> list[Pointer]:
    """The buffers that `longjmp` may be given now. A tail call ends its caller's frame."""
    callers = {buffer: to.frame.activation for buffer, to in _landings(machine).items()}
    return [each for each, call in callers.items() if not (call.ended or call._is_in_tail_call)]


@JUMPS.define("setjmp _setjmp", "int(ptr)")
@JUMPS.define("sigsetjmp __sigsetjmp", "int(ptr, int)")
def _set_jump(machine: Machine, buffer: Value, saves_mask: Value = 0) -> int:
    frame, site = machine._executor.calling_frame(), machine._core.thread.frames[-1].site
    if site is None:
        machine.unsupported("setjmp as a callback")
    machine.write(buffer, [UNDEF] * _BUFFER_BYTES)
    _landings(machine)[buffer] = Landing(frame, site, {each: each.cells[:] for each in frame.stack})
    return 0


@JUMPS.define("longjmp _longjmp siglongjmp __longjmp_chk", "any(ptr, int)")
def long_jump(machine: Machine, buffer: Value, value: Value) -> NoReturn:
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
