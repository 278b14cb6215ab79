"""Bodies for `std::string`. Without optimisation, clang leaves even its inline members to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from attributor import ir

from ...machine.memory import LARGEST_OBJECT
from ...values import UNDEF, Byte, Pointer, Value
from ..intrinsics import copy_memory, set_memory
from ..prototypes import Library
from ..support import POINTER
from .errors import throw_error
from .objects import WORD, Class, Field, View, delete, new

NOWHERE = (1 << 64) - 1
_LONGEST, _LOCAL_CAPACITY = (1 << 62) - 1, 15
_ITERATOR, _CONST_ITERATOR = (f"N9__gnu_cxx17__normal_iteratorIP{k}cS4_EE" for k in ("", "K"))
_VIEW, _PAIR = "St17basic_string_viewIcS2_E", ir.StructType([WORD, POINTER])


class String(View):
    data, length, heap_capacity = Field(0, POINTER), Field(8, WORD), Field(16, WORD)

    @property
    def local(self) -> Pointer:
        return self.at + 16

    @property
    def is_local(self) -> bool:
        return bool(self.data == self.local)

    @property
    def capacity(self) -> int:
        return _LOCAL_CAPACITY if self.is_local else int(self.heap_capacity)

    def other(self, at: Pointer) -> String:
        return String(self.machine, at)

    def fail(self, error: str, message: str) -> NoReturn:
        throw_error(self.machine, error, message.encode())

    def check(self, position: int, name: str) -> int:
        if position > (length := self.length):
            comparison = f"__pos (which is {position}) > this->size() (which is {length})"
            self.fail("out_of_range", f"basic_string::{name}: {comparison}")
        return position

    def limit(self, position: int, count: int) -> int:
        return min(count, int(self.length) - position)

    def cells(self, position: int = 0, count: int = NOWHERE, name: str = "substr") -> list[Byte]:
        start = self.data + self.check(position, name)
        return self.machine.read(start, self.limit(position, count))

    def text(self) -> bytes:
        return self.machine.read_bytes(self.data, self.length, allows_undef=True)

    def set_length(self, length: int) -> None:
        self.length = length
        self.machine.write(self.data + length, b"\0")

    def dispose(self) -> None:
        if not self.is_local:
            delete(self.machine, self.data)

    def create(self, capacity: int, old_capacity: int) -> tuple[Pointer, int]:
        """New storage, which at least doubles when it grows."""
        if capacity > _LONGEST:
            self.fail("length_error", "basic_string::_M_create")
        if capacity > old_capacity:
            capacity = max(capacity, 2 * old_capacity)
        return new(self.machine, capacity + 1), capacity

    def construct(self, cells: Sequence[Byte] = ()) -> None:
        self.data = self.local
        if len(cells) > _LOCAL_CAPACITY:
            self.data, self.heap_capacity = self.create(len(cells), 0)
        self.machine.write(self.data, cells)
        self.set_length(len(cells))

    def relocate(self, cells: Sequence[Byte], capacity: int) -> None:
        """Put the cells in new storage. The length stays."""
        data, capacity = self.create(capacity, self.capacity)
        self.machine.write(data, cells)
        self.dispose()
        self.data, self.heap_capacity = data, capacity

    def replace(self, position: int, count: int, cells: Sequence[Byte]) -> String:
        tail = self.cells(position + count)
        if (length := position + len(cells) + len(tail)) > self.capacity:
            self.relocate(self.cells(0, position), length)
        self.machine.write(self.data + position, [*cells, *tail])
        self.set_length(length)
        return self

    def assign(self, cells: Sequence[Byte]) -> String:
        return self.replace(0, self.length, cells)

    def append(self, cells: Sequence[Byte]) -> String:
        return self.replace(self.length, 0, cells)

    def repeated(self, count: int, character: int) -> bytes:
        """A count that no allocation could meet fails as that would."""
        if count > LARGEST_OBJECT:
            self.create(count, 0)
        return bytes([character & 0xFF]) * count


CXX_STRINGS = Library()
_STRING = Class(CXX_STRINGS, "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE", String)
add, define = _STRING.add, _STRING.define

# The overloads of a member differ in how they are given text: the mangled parameters, their
# prototype, and how to get the text from them.
_TEXTS: dict[str, tuple[str, Callable[..., Sequence[Byte]]]] = {
    "PKc": ("ptr", lambda s, start: s.machine.read_string(start)),
    "PKcm": ("ptr, int", lambda s, start, count: s.machine.read(start, count)),
    "St16initializer_listIcE": ("ptr, int", lambda s, start, count: s.machine.read(start, count)),
    "RKS4_": ("ptr", lambda s, other: s.other(other).cells()),
    "RKS4_mm": ("ptr, int, int", lambda s, other, *span: s.other(other).cells(*span)),
    "mc": ("int, int", String.repeated),
    "c": ("int", lambda s, character: s.repeated(1, character)),
}


def _overload(member: str, prototype: str, body: Callable[..., Value]) -> None:
    """Define the member for each way to give text. A `{}` marks the text in both strings."""
    before = prototype.partition("{}")[0].count(",")

    def call(count: int, take: Callable[..., Value], string: String, *operands: Value) -> Value:
        text = take(string, *operands[before : before + count])
        return body(string, *operands[:before], text, *operands[before + count :])

    for mangled, (types, take) in _TEXTS.items():
        add(
            member.format(mangled), prototype.format(types), partial(call, len(types.split()), take)
        )


# Storage


@define("9_M_createERmm", "ptr(ptr, int)")
def _create(string: String, place: Pointer, old_capacity: int) -> Pointer:
    machine = string.machine
    data, capacity = string.create(machine.integer(machine.load(WORD, place)), old_capacity)
    machine.store(WORD, capacity, place)
    return data


@define("9_M_mutateEmmPKcm", "void(int, int, ptr, int)")
def _mutate(string: String, position: int, count: int, source: Pointer, added: int) -> None:
    middle = [UNDEF] * len(string.repeated(added, 0))
    middle = middle if source.is_null else string.machine.read(source, added)
    cells = [*string.cells(0, position), *middle, *string.cells(position + count)]
    string.relocate(cells, len(cells))


@define("15_M_replace_coldEPcmPKcmm", "void(ptr, int, ptr, int, int)")
def _replace_in_place(
    string: String, at: Pointer, count: int, source: Pointer, added: int, following: int
) -> None:
    read = string.machine.read
    string.machine.write(at, read(source, added) + read(at + count, following))


@define("7reserveEm", "void(int)")
def _reserve(string: String, capacity: int) -> None:
    if capacity > string.capacity:
        string.relocate([*string.cells(), 0], capacity)


@define("7reserveEv 13shrink_to_fitEv", "void()")
def _shrink(string: String) -> None:
    cells = string.cells()
    if len(cells) < string.capacity:
        string.dispose()
        string.construct(cells)


@define("6resizeEm", "void(int)")
@define("6resizeEmc", "void(int, int)")
def _resize(string: String, length: int, character: int = 0) -> None:
    string.append(string.repeated(max(length - string.length, 0), character))
    string.set_length(length)


def _take_contents(string: String) -> tuple[list[Byte], Pointer | None, int]:
    """What a move carries: the cells of a short string, or the storage of a long one."""
    if string.is_local:
        return string.cells(), None, string.length
    return string.machine.read(string.local, 8), string.data, string.length


def _put_contents(string: String, cells: list[Byte], data: Pointer | None, length: int) -> None:
    string.data = data or string.local
    string.machine.write(string.local, cells)
    string.set_length(length)


@define("4swapERS4_", "void(ptr)")
def _swap(string: String, at: Pointer) -> None:
    mine, theirs = _take_contents(string), _take_contents(string.other(at))
    _put_contents(string, *theirs)
    _put_contents(string.other(at), *mine)


@define("C?EOS4_", "void(ptr)")
@define("C?EOS4_RKS3_", "void(ptr, ptr)")
def _construct_by_move(string: String, at: Pointer, allocator: Value = None) -> None:
    string.construct()
    _swap(string, at)


@define("aSEOS4_ 6assignEOS4_", "ptr(ptr)")
def _assign_by_move(string: String, at: Pointer) -> String:
    if (other := string.other(at)).is_local:
        string.assign(other.cells())
    else:
        _swap(string, at)
    other.set_length(0)
    return string


# Editing


def _replace(name: str, string: String, position: int, count: int, text: Sequence[Byte]) -> String:
    return string.replace(string.check(position, name), string.limit(position, count), text)


@define("5eraseEmm", "ptr(int, int)")
@define("8_M_eraseEmm", "void(int, int)")
def _erase(string: String, position: int, count: int) -> String:
    return _replace("erase", string, position, count, b"")


@define(f"5eraseE{_CONST_ITERATOR} 5eraseE{_ITERATOR}", "ptr(ptr)")
@define(f"5eraseE{_CONST_ITERATOR}S9_ 5eraseE{_ITERATOR}S8_", "ptr(ptr, ptr)")
def _erase_between(string: String, first: Pointer, last: Pointer | None = None) -> Pointer:
    count = last.address - first.address if last else 1
    _erase(string, first.address - string.data.address, count)
    return first


@define(f"6insertE{_CONST_ITERATOR}c", "ptr(ptr, int)")
@define(f"6insertE{_CONST_ITERATOR}mc", "ptr(ptr, int, int)")
def _insert_before(string: String, place: Pointer, *operands: int) -> Value:
    position = place.address - string.data.address
    _replace("insert", string, position, 0, string.repeated(*(1, *operands)[-2:]))
    return string.data + position


# Reading


@define("2atEm", "ptr(int)")
def _at(string: String, index: int) -> Value:
    if index >= (length := string.length):
        comparison = f"__n (which is {index}) >= this->size() (which is {length})"
        string.fail("out_of_range", f"basic_string::at: {comparison}")
    return string.data + index


@define("4copyEPcmm", "int(ptr, int, int)")
def _copy_out(string: String, target: Pointer, count: int, position: int) -> int:
    string.machine.write(target, cells := string.cells(position, count, "copy"))
    return len(cells)


def _compare(string: String, position: int, count: int, text: Sequence[Byte]) -> int:
    mine = string.text()[string.check(position, "compare") :][:count]
    theirs = string.machine.plain_bytes(text, allows_undef=True)
    differences = (a - b for a, b in zip(mine, theirs, strict=False) if a != b)
    return next(differences, len(mine) - len(theirs))


def _first(is_wanted: bool, text: bytes, listed: bytes, position: int) -> int:
    places = range(position, len(text))
    return next((at for at in places if (text[at] in listed) == is_wanted), -1)


def _last(is_wanted: bool, text: bytes, listed: bytes, position: int) -> int:
    places = range(min(position, len(text) - 1), -1, -1)
    return next((at for at in places if (text[at] in listed) == is_wanted), -1)


_SEARCHES: dict[str, Callable[[bytes, bytes, int], int]] = {
    "find": lambda text, part, position: text.find(part, position),
    "rfind": lambda text, part, position: text.rfind(part, 0, position + len(part)),
    "find_first_of": partial(_first, True),
    "find_first_not_of": partial(_first, False),
    "find_last_of": partial(_last, True),
    "find_last_not_of": partial(_last, False),
}


def _search(name: str, string: String, text: Sequence[Byte], position: int) -> int:
    part = string.machine.plain_bytes(text, allows_undef=True)
    return _SEARCHES[name](string.text(), part, position)


def _search_counted(name: str, string: String, start: Pointer, position: int, count: int) -> int:
    return _search(name, string, string.machine.read(start, count), position)


def _move_to(target: View, source: Pointer, count: int) -> None:
    copy_memory(True, target.machine, target.at, source, count)


def _set(name: str, view: View, value: Value, *ignored: Value) -> None:
    setattr(view, name, value)


for _name in _SEARCHES:
    _overload(f"{len(_name)}{_name}E{{}}m", "int({}, int)", partial(_search, _name))
    add(f"{len(_name)}{_name}EPKcmm", "int(ptr, int, int)", partial(_search_counted, _name))
_overload("C?E{}RKS3_", "void({}, ptr)", lambda s, text, allocator: s.construct(text))
_overload("C?E{0} 12_M_constructE{0}", "void({})", String.construct)
_overload("aSE{0} 6assignE{0}", "ptr({})", String.assign)
_overload("pLE{0} 6appendE{0} 9_M_appendE{0} 9push_backE{0}", "ptr({})", String.append)
_overload("9_M_assignE{}", "void({})", String.assign)
_overload("6insertEm{}", "ptr(int, {})", lambda s, at, text: _replace("replace", s, at, 0, text))
_overload(
    "7replaceEmm{0} 10_M_replaceEmm{0} 14_M_replace_auxEmm{0}",
    "ptr(int, int, {})",
    partial(_replace, "replace"),
)
_overload("7compareE{}", "int({})", lambda s, text: _compare(s, 0, NOWHERE, text))
_overload("7compareEmm{}", "int(int, int, {})", _compare)

add("C?Ev", "void()", String.construct)
add("C?ERKS3_", "void(ptr)", lambda s, allocator: s.construct())
add(
    "C?ENS4_12__sv_wrapperERKS3_",
    "void(int, ptr, ptr)",
    lambda s, count, start, allocator: s.construct(s.machine.read(start, count)),
)
add("D?Ev 10_M_disposeEv", "void()", String.dispose)
add("10_M_destroyEm", "void(int)", lambda s, capacity: s.dispose())
add("5clearEv", "void()", lambda s: s.set_length(0))
add("8pop_backEv", "void()", lambda s: s.set_length(s.length - 1))
add("13_M_set_lengthEm", "void(int)", String.set_length)
add("9_M_lengthEm", "void(int)", partial(_set, "length"))
add("11_M_capacityEm", "void(int)", partial(_set, "heap_capacity"))
add("7_M_dataEPc", "void(ptr)", partial(_set, "data"))
add("12_Alloc_hiderC?EPcRKS3_ 12_Alloc_hiderC?EPcOS3_", "void(ptr, ptr)", partial(_set, "data"))
add("4sizeEv 6lengthEv", "int()", lambda s: s.length)
add("5emptyEv", "int()", lambda s: not s.length)
add("8capacityEv", "int()", lambda s: s.capacity)
add("8max_sizeEv", "int()", lambda s: _LONGEST)
add("11_M_is_localEv", "int()", lambda s: s.is_local)
add("13_M_local_dataEv 17_M_use_local_dataEv", "ptr()", lambda s: s.local)
add("16_M_get_allocatorEv", "ptr()", lambda s: s)
add("7_M_dataEv 4dataEv 5c_strEv 5beginEv 6cbeginEv 5frontEv", "ptr()", lambda s: s.data)
add("3endEv 4cendEv", "ptr()", lambda s: s.data + s.length)
add("4backEv", "ptr()", lambda s: s.data + (s.length - 1))
add("ixEm", "ptr(int)", lambda s, index: s.data + index)
add(f"cv{_VIEW}Ev", "{int, ptr}()", lambda s: (s.length, s.data))
# The place of a result that is an object comes before `this`.
add("6substrEmm", "void(ptr, int, int)", lambda s, at, *span: s.construct(s.other(at).cells(*span)))
add("13get_allocatorEv", "void(ptr)", lambda allocator, at: None)
add("4rendEv 5crendEv", "void(ptr)", lambda result, at: _set("data", result, result.other(at).data))
add(
    "6rbeginEv 7crbeginEv",
    "void(ptr)",
    lambda result, at: _set("data", result, result.other(at).data + result.other(at).length),
)
# In a static member, the first operand takes the place of `this`.
add("7_S_copyEPcPKcm 7_S_moveEPcPKcm", "void(ptr, int)", _move_to)
add("9_S_assignEPcmc", "void(int, int)", lambda s, n, c: set_memory(s.machine, s.at, c, n))
add(
    f"13_S_copy_charsEPcPKcS7_ 13_S_copy_charsEPcS5_S5_ 13_S_copy_charsEPc{_CONST_ITERATOR}SA_ "
    "13_S_copy_charsEPcN9__gnu_cxx17__normal_iteratorIS5_S4_EES8_",
    "void(ptr, ptr)",
    lambda s, first, last: _move_to(s, first, last.address - first.address),
)
add("12__sv_wrapperC?E" + _VIEW, "void(int, ptr)", lambda s, *v: s.machine.store(_PAIR, v, s.at))
CXX_STRINGS.add(
    f"_ZN{_STRING.name}17_S_to_string_viewE{_VIEW}", "{int, ptr}(int, ptr)", lambda m, *view: view
)
Class(CXX_STRINGS, "SaIcE", View).add("C?Ev C?ERKS_ D?Ev", "void(...)", lambda *operands: None)
