"""Bodies for the C library: the allocator, memory and strings, output, maths and exit."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from attributor import ir

from ..machine.memory import LARGEST_OBJECT
from ..machine.symbols import STREAMS
from ..operations import functions
from ..operations.instructions import space_of, width
from ..values import NULL, UNDEF, Pointer, Value, signed
from .intrinsics import copy_memory, float_builder, pure, set_memory
from .stdio import format_c

if TYPE_CHECKING:
    from ..machine.api import External, Machine

SIGABRT = -6
MALLOC_ALIGN = 16
_PAGE = 4096
_BYTE = ir.IntType(8)


def allocate(
    machine: Machine,
    size: Value,
    align: Value = MALLOC_ALIGN,
    zeroed: bool = False,
    family: str = "malloc",
) -> Pointer:
    """It fails only for a request that is invalid, or too large for the interpreter."""
    size, align = machine.integer(size), machine.integer(align)
    if max(size, align) > LARGEST_OBJECT or align.bit_count() != 1:
        machine.touch_inaccessible()
        machine.note_choice("failed allocation")
        return NULL
    space = space_of(machine.activation.function.return_type)
    return machine.allocate(size, align=align, zeroed=zeroed, address_space=space, family=family)


def _calloc(machine: Machine, count: Value, size: Value) -> Pointer:
    return allocate(machine, machine.integer(count) * machine.integer(size), zeroed=True)


def _realloc(machine: Machine, old: Value, size: Value) -> Pointer:
    new = allocate(machine, size)
    if new.object is not None:
        kept = min(new.object.size, old.dereferenceable) if type(old) is Pointer else 0
        machine.write(new, machine.read(old, kept))
        machine.free(old)
    return new


def _posix_memalign(machine: Machine, place: Value, align: Value, size: Value) -> int:
    pointer = allocate(machine, size, align)
    if pointer.is_null:
        return 12 if machine.integer(align).bit_count() == 1 else 22  # ENOMEM, EINVAL
    machine.store(ir.PointerType(), pointer, place)
    return 0


def _duplicate(machine: Machine, source: Value, limit: Value = None) -> Pointer:
    text = machine.read_string(source, None if limit is None else machine.integer(limit)) + b"\0"
    copy = allocate(machine, len(text))
    machine.write(copy, text)
    return copy


def _errno(machine: Machine) -> Pointer:
    key = "errno", machine.thread
    if key not in machine.state:
        target = machine._memory.create("global", "errno", 4, 4, 0, 0, 0)
        machine.state[key] = Pointer(target, target.address)
    pointer: Pointer = machine.state[key]
    return pointer


def _memset(machine: Machine, target: Value, byte: Value, size: Value) -> Value:
    return set_memory(
        machine, target, UNDEF if byte is UNDEF else machine.integer(byte) & 0xFF, size
    )


def _byte_at(machine: Machine, pointer: Value, offset: int) -> int:
    return machine.integer(machine.load(_BYTE, pointer + offset if offset else pointer))


def _compare(is_text: bool, machine: Machine, a: Value, b: Value, limit: Value = 1 << 64) -> int:
    for offset in range(machine.integer(limit)):
        x, y = _byte_at(machine, a, offset), _byte_at(machine, b, offset)
        if x != y or (is_text and not x):
            return (x > y) - (x < y)
    return 0


def _find(
    is_text: bool, machine: Machine, start: Value, byte: Value, limit: Value = 1 << 64
) -> Value:
    wanted = machine.integer(byte) & 0xFF
    for offset in range(machine.integer(limit)):
        found = _byte_at(machine, start, offset)
        if found == wanted:
            return start + offset
        if is_text and not found:
            break
    return NULL


def _strrchr(machine: Machine, start: Value, byte: Value) -> Value:
    offset = (machine.read_string(start) + b"\0").rfind(machine.integer(byte) & 0xFF)
    return NULL if offset < 0 else start + offset


def _strcpy(machine: Machine, target: Value, source: Value) -> Value:
    machine.write(target, machine.read_string(source) + b"\0")
    return target


def _strncpy(machine: Machine, target: Value, source: Value, size: Value) -> Value:
    text = machine.read_string(source, machine.integer(size))
    set_memory(machine, target, 0, size)
    machine.write(target, text)
    return target


def _strcat(machine: Machine, target: Value, source: Value) -> Value:
    length = len(machine.read_string(target))
    _strcpy(machine, target + length, source)
    return target


def _print(machine: Machine, text: bytes, stream: Value = None) -> int:
    name = "stdout" if stream is None else str(stream)
    if name not in STREAMS:
        machine.unsupported("output to a stream other than stdout or stderr")
    machine.emit(name, text)
    return len(text)


def _putchar(machine: Machine, character: Value, stream: Value = None) -> int:
    byte = machine.integer(character) & 0xFF
    _print(machine, bytes([byte]), stream)
    return byte


def _fprintf(machine: Machine, stream: Value, template: Value, *rest: Value) -> int:
    return _print(machine, format_c(machine, template, rest), stream)


def _fwrite(machine: Machine, data: Value, size: Value, count: Value, stream: Value) -> Value:
    total = machine.integer(size) * machine.integer(count)
    _print(machine, bytes(_byte_at(machine, data, offset) for offset in range(total)), stream)
    return count if total else 0


def _snprintf(machine: Machine, target: Value, size: Value, template: Value, *rest: Value) -> int:
    text = format_c(machine, template, rest)
    if room := machine.integer(size):
        machine.write(target, text[: room - 1] + b"\0")
    return len(text)


def _absolute(machine: Machine, value: Value) -> int:
    bits = width(machine.argument_types[0])
    if machine.integer(value) == 1 << bits - 1:
        machine.undefined("abs", "the least integer has no absolute value")
    return abs(signed(value, bits))


def register_at_exit(machine: Machine, function: Value, *arguments: Value) -> int:
    machine.touch_inaccessible()
    for pointer in (function, *arguments[:1]):
        machine.capture(pointer)
    machine.state.setdefault("atexit", []).append((function, arguments[:1]))
    return 0


def _is_listed_call(entry: Value) -> bool:
    return type(entry) is tuple and len(entry) > 1 and isinstance(entry[0], int)


def call_listed(machine: Machine, name: str, reverse: bool = False) -> None:
    """Call the functions of `llvm.global_ctors` or `llvm.global_dtors`, by priority."""
    variable = machine.module.symbol(name)
    if isinstance(variable, ir.GlobalVariable) and variable.initializer is not None:
        entries = machine._executor.symbols.value(variable.initializer)
        if type(entries) is not tuple or not all(map(_is_listed_call, entries)):
            machine.unsupported(f"@{name}, which is not a list of priorities and functions")
        for _, function, *_ in sorted(entries, key=lambda entry: entry[0])[:: -1 if reverse else 1]:
            machine.call(function)


def exit_normally(machine: Machine, status: Value) -> None:
    handlers = machine.state.get("atexit", [])
    while handlers:
        machine.call(*handlers.pop())
    if machine.state.pop("has constructed", False):
        call_listed(machine, "llvm.global_dtors", reverse=True)
    _exit_at_once(machine, status)


def _exit_at_once(machine: Machine, status: Value) -> None:
    machine.exit(machine.integer(status) & 0xFF)


_NOT_IN_C = ("fmuladd", "canonicalize", "minimum", "maximum", "minimumnum", "maximumnum")
_C_NAMES = {"minnum": "fmin", "maxnum": "fmax"}

LIBC: dict[str, External] = {
    **{
        _C_NAMES.get(name, name) + suffix: pure(partial(float_builder, name))
        for name in functions.FLOAT_FUNCTIONS
        if name not in _NOT_IN_C
        for suffix in ("", "f", "l")
    },
    **dict.fromkeys(["abs", "labs", "llabs"], _absolute),
    "malloc": allocate,
    "calloc": _calloc,
    "realloc": _realloc,
    **dict.fromkeys(
        ["aligned_alloc", "memalign"], lambda machine, align, size: allocate(machine, size, align)
    ),
    "valloc": lambda machine, size: allocate(machine, size, _PAGE),
    "pvalloc": lambda machine, size: allocate(
        machine, -(-machine.integer(size) // _PAGE) * _PAGE, _PAGE
    ),
    "posix_memalign": _posix_memalign,
    "free": lambda machine, pointer: machine.free(pointer),
    "strdup": _duplicate,
    "strndup": _duplicate,
    "__errno_location": _errno,
    "memcpy": partial(copy_memory, False),
    "memmove": partial(copy_memory, True),
    "memset": _memset,
    "memcmp": partial(_compare, False),
    "bcmp": partial(_compare, False),
    "memchr": partial(_find, False),
    "strlen": lambda machine, text: len(machine.read_string(text)),
    "strnlen": lambda machine, text, limit: len(machine.read_string(text, machine.integer(limit))),
    "strcmp": partial(_compare, True),
    "strncmp": partial(_compare, True),
    "strchr": partial(_find, True),
    "strrchr": _strrchr,
    "strcpy": _strcpy,
    "strncpy": _strncpy,
    "strcat": _strcat,
    "printf": lambda machine, template, *rest: _print(machine, format_c(machine, template, rest)),
    "puts": lambda machine, text: _print(machine, machine.read_string(text) + b"\n"),
    **dict.fromkeys(["putchar", "putc", "fputc"], _putchar),
    "fputs": lambda machine, text, stream: _print(machine, machine.read_string(text), stream),
    "fprintf": _fprintf,
    "fwrite": _fwrite,
    "snprintf": _snprintf,
    "sprintf": lambda machine, target, *rest: _snprintf(machine, target, 1 << 64, *rest),
    "fflush": lambda machine, stream: 0,
    "atexit": register_at_exit,
    "exit": exit_normally,
    "_exit": _exit_at_once,
    "_Exit": _exit_at_once,
    **dict.fromkeys(["abort", "__assert_fail"], lambda machine, *_: machine.exit(SIGABRT)),
}
