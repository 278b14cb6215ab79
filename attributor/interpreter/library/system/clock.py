"""Bodies for `<time.h>`. Time is simulated, so that a run can be repeated; its zone is UTC."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from attributor import ir

from ...values import Value
from ..prototypes import Library
from ..support import (
    INT,
    POINTER,
    c_int,
    c_long,
    c_pointer,
    long_type,
    static,
    static_text,
    store_if_asked,
)

if TYPE_CHECKING:
    from ...machine.api import Machine

_SECOND = 10**9  # in nanoseconds
_STEP = 1000  # about what a step takes, so that a program which waits for the clock ends in time
_EPOCH = datetime(1970, 1, 1)
_START = 946_684_800 * _SECOND  # the year 2000 begins
_REAL_TIME_CLOCKS = (0, 5)
_DATE_FIELDS = 9  # the integers of a `struct tm`; its offset and the name of its zone follow

CLOCK = Library()
add, define = CLOCK.add, CLOCK.define


def _elapsed(machine: Machine) -> int:
    machine.touch_inaccessible()
    machine.note_choice("clock")
    return machine._executor.steps * _STEP + int(machine.state.get("slept", 0))


def _sleep(unit: int, machine: Machine, amount: Value) -> int:
    machine.touch_inaccessible()
    machine.state["slept"] = machine.state.get("slept", 0) + machine.integer(amount) * unit
    return 0


def _pair(machine: Machine) -> ir.Type:
    """A `struct timespec` or `struct timeval`."""
    return ir.StructType([long_type(machine)] * 2)


@define("time", "int(ptr)")
def _time(machine: Machine, place: Value) -> int:
    seconds = (_START + _elapsed(machine)) // _SECOND
    store_if_asked(machine, long_type(machine), seconds, place)
    return seconds


@define("gettimeofday", "int(ptr, ptr)")
def _time_of_day(machine: Machine, place: Value, zone: Value) -> int:
    store_if_asked(
        machine, _pair(machine), divmod((_START + _elapsed(machine)) // 1000, 10**6), place
    )
    return 0


@define("clock_gettime", "int(int, ptr)")
def _clock_time(machine: Machine, clock: Value, place: Value) -> int:
    now = _elapsed(machine) + _START * (machine.integer(clock) in _REAL_TIME_CLOCKS)
    machine.store(_pair(machine), divmod(now, _SECOND), place)
    return 0


@define("nanosleep", "int(ptr, ptr)")
def _nanosleep(machine: Machine, duration: Value, remaining: Value) -> int:
    seconds, nanoseconds = map(machine.integer, machine.load(_pair(machine), duration))
    return _sleep(1, machine, seconds * _SECOND + nanoseconds)


# The calendar


def _date_type(machine: Machine) -> ir.Type:
    return ir.StructType([*[INT] * _DATE_FIELDS, long_type(machine), POINTER])


def _moment(machine: Machine, seconds: int) -> datetime:
    try:
        return _EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        machine.unsupported("a date outside the years 1 to 9999")


def _store_date(machine: Machine, seconds: int, zone: bytes, place: Value) -> None:
    at = _moment(machine, seconds).timetuple()
    fields = at.tm_sec, at.tm_min, at.tm_hour, at.tm_mday, at.tm_mon - 1, at.tm_year - 1900
    derived = (at.tm_wday + 1) % 7, at.tm_yday - 1, 0, 0, static_text(machine, zone)
    machine.store(_date_type(machine), fields + derived, place)


def _seconds_of(machine: Machine, date: Value) -> int:
    """Fields that are out of range carry over, as `mktime` has it."""
    fields = machine.load(ir.ArrayType(INT, 6), date)
    second, minute, hour, day, month, year = (c_int(machine, field) for field in fields)
    year, month = divmod((year + 1900) * 12 + month, 12)
    cycles, year = divmod(year - 1, 400)  # the calendar repeats itself after 146,097 days
    days = (datetime(year + 1, month + 1, 1) - _EPOCH).days + cycles * 146_097 + day - 1
    return ((days * 24 + hour) * 60 + minute) * 60 + second


def _load_seconds(machine: Machine, place: Value) -> int:
    return c_long(machine, machine.load(long_type(machine), place))


def _break_down(zone: bytes, machine: Machine, time: Value, place: Value = None) -> Value:
    if place is None:
        size = machine.data_layout.alloc_size(_date_type(machine)) or 0
        place = static(machine, "the library's struct tm", lambda: bytes(size))
    _store_date(machine, _load_seconds(machine, time), zone, place)
    return place


@define("mktime timegm timelocal", "int(ptr)")
def _make_time(machine: Machine, date: Value) -> int:
    _store_date(machine, seconds := _seconds_of(machine, date), b"UTC", date)
    return seconds


@define("strftime", "int(ptr, int, ptr, ptr)")
def _format_date(machine: Machine, target: Value, size: Value, template: Value, date: Value) -> int:
    moment = _moment(machine, seconds := _seconds_of(machine, date))

    def convert(match: re.Match[bytes]) -> bytes:
        if match[1] == b"Z":
            zone = c_pointer(machine, machine.load(_date_type(machine), date)[-1])
            return b"UTC" if zone.is_null else machine.read_string(zone)
        fixed = {b"z": "+0000", b"s": str(seconds)}
        return (fixed.get(match[1]) or moment.strftime(match[0].decode())).encode()

    text = re.sub(rb"%[-_^0EO]?([A-Za-z%])", convert, machine.read_string(template))
    if len(text) >= machine.integer(size):
        return 0
    machine.write(target, text + b"\0")
    return len(text)


def _as_text(machine: Machine, seconds: int) -> Value:
    text = f"{_moment(machine, seconds).ctime()}\n\0".encode()
    machine.write(place := static(machine, "the library's date text", lambda: bytes(26)), text)
    return place


add("clock", "int()", lambda machine: (_elapsed(machine) - machine.state.get("slept", 0)) // 1000)
add("sleep", "int(int)", partial(_sleep, _SECOND))
add("usleep", "int(int)", partial(_sleep, 1000))
add("difftime", "float(int, int)", lambda m, a, b: float(c_long(m, a) - c_long(m, b)))
add("tzset", "void()", lambda machine: None)
add("asctime", "ptr(ptr)", lambda machine, date: _as_text(machine, _seconds_of(machine, date)))
add("ctime", "ptr(ptr)", lambda machine, time: _as_text(machine, _load_seconds(machine, time)))
for _name, _zone in (("gmtime", b"GMT"), ("localtime", b"UTC")):
    add(_name, "ptr(ptr)", partial(_break_down, _zone))
    add(f"{_name}_r", "ptr(ptr, ptr)", partial(_break_down, _zone))
add("_ZNSt6chrono3_V212steady_clock3nowEv", "int()", _elapsed)
add("_ZNSt6chrono3_V212system_clock3nowEv", "int()", lambda machine: _START + _elapsed(machine))
