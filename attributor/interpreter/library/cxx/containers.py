"""The parts of the standard containers that are not in the headers: trees, lists and hashing."""

from __future__ import annotations

from bisect import bisect_left
from functools import partial
from typing import TYPE_CHECKING

from attributor import ir

from ...values import NULL, Pointer, Value
from ..prototypes import Library
from ..support import INT, POINTER
from .objects import WORD, Class, Field, View

if TYPE_CHECKING:
    from ...machine.api import Machine

CONTAINERS = Library()

# Red-black trees. The header's parent is the root, and its children are the extreme nodes.

_RED, _BLACK = 0, 1
_LEFT, _RIGHT = 0, 1
_CHILDREN = Field(16, POINTER), Field(24, POINTER)


class _Node(View):
    colour, _parent = Field(0, INT), Field(8, POINTER)

    def __bool__(self) -> bool:
        return not self.at.is_null

    def __getitem__(self, side: int) -> _Node:
        return _Node(self.machine, _CHILDREN[side].__get__(self))

    def __setitem__(self, side: int, child: _Node | Pointer) -> None:
        _CHILDREN[side].__set__(self, child)

    @property
    def parent(self) -> _Node:
        return _Node(self.machine, self._parent)

    @property
    def is_red(self) -> bool:
        return bool(self and self.colour == _RED)

    def adopt(self, side: int, child: _Node) -> None:
        self[side] = child
        if child:
            child._parent = self

    def extreme(self, side: int) -> _Node:
        node = self
        while child := node[side]:
            node = child
        return node

    def give_place(self, heir: _Node, header: _Node) -> None:
        if (parent := self.parent) == header:
            header._parent = heir
        else:
            parent[parent[_RIGHT] == self] = heir
        if heir:
            heir._parent = parent

    def rotate(self, side: int, header: _Node) -> None:
        """Move down to that side."""
        heir = self[1 - side]
        self.adopt(1 - side, heir[side])
        self.give_place(heir, header)
        heir.adopt(side, self)

    @property
    def is_header(self) -> bool:
        return self.is_red and self.parent.parent == self


def _neighbour(side: int, node: _Node) -> _Node:
    if node.is_header:
        return node[_RIGHT]
    if node[side]:
        return node[side].extreme(1 - side)
    while not (parent := node.parent).is_header and parent[side] == node:
        node = parent
    return parent


def _insert(machine: Machine, is_left: Value, *places: Value) -> None:
    node, parent, header = (_Node(machine, place) for place in places)
    side = _LEFT if machine.integer(is_left) else _RIGHT
    node.colour, node[_LEFT], node[_RIGHT] = _RED, NULL, NULL
    if parent == header:
        header._parent = header[_RIGHT] = node
    elif header[side] == parent:
        header[side] = node
    parent.adopt(side, node)
    while (parent := node.parent) != header and parent.is_red:
        above = parent.parent
        side = int(above[_RIGHT] == parent)
        if (uncle := above[1 - side]).is_red:
            parent.colour, uncle.colour, above.colour, node = _BLACK, _BLACK, _RED, above
            continue
        if parent[1 - side] == node:
            parent.rotate(side, header)
            parent = node
        parent.colour, above.colour = _BLACK, _RED
        above.rotate(1 - side, header)
        break
    header.parent.colour = _BLACK


def _erase(node: _Node, place: Pointer) -> _Node:
    header = _Node(node.machine, place)
    for side in (_LEFT, _RIGHT):
        if header[side] == node:
            header[side] = node[1 - side].extreme(side) if node[1 - side] else node.parent
    removed = node[_RIGHT].extreme(_LEFT) if node[_LEFT] and node[_RIGHT] else node
    child, parent, was_red = removed[_LEFT] or removed[_RIGHT], removed.parent, removed.is_red
    removed.give_place(child, header)
    if removed != node:  # the next node takes its place
        node.give_place(removed, header)
        removed.adopt(_LEFT, node[_LEFT])
        removed.adopt(_RIGHT, node[_RIGHT])
        removed.colour, parent = node.colour, removed if parent == node else parent
    if not was_red:
        _add_black(child, parent, header)
    return node


def _add_black(node: _Node, parent: _Node, header: _Node) -> None:
    """Restore the balance when the paths through `node`, which may be null, lack a black node."""
    while parent != header and not node.is_red:
        side = int(parent[_LEFT] != node)
        if parent[1 - side].is_red:
            parent[1 - side].colour, parent.colour = _BLACK, _RED
            parent.rotate(side, header)
        sibling = parent[1 - side]
        if not (sibling[_LEFT].is_red or sibling[_RIGHT].is_red):
            sibling.colour, node, parent = _RED, parent, parent.parent
            continue
        if not sibling[1 - side].is_red:
            sibling.rotate(1 - side, header)
            sibling = parent[1 - side]
        sibling.colour, parent.colour, sibling[1 - side].colour = parent.colour, _BLACK, _BLACK
        parent.rotate(side, header)
        return
    if node:
        node.colour = _BLACK


_NODE = "St18_Rb_tree_node_base"
_add_for_nodes = Class(CONTAINERS, _NODE, _Node).add_functions
for _side, _name in enumerate(["_ZSt18_Rb_tree_decrement", "_ZSt18_Rb_tree_increment"]):
    _add_for_nodes(f"{_name}P{_NODE} {_name}PK{_NODE}", "ptr(ptr)", partial(_neighbour, _side))
_add_for_nodes(f"_ZSt28_Rb_tree_rebalance_for_eraseP{_NODE}RS_", "ptr(ptr, ptr)", _erase)
CONTAINERS.add(
    f"_ZSt29_Rb_tree_insert_and_rebalancebP{_NODE}S0_RS_", "void(int, ptr, ptr, ptr)", _insert
)

# Lists, which are rings through their headers


class _Link(View):
    next, previous = Field(0, POINTER), Field(8, POINTER)

    def join(self, first: Pointer, second: Pointer) -> None:
        _Link(self.machine, first).next, _Link(self.machine, second).previous = second, first


_LIST = Class(CONTAINERS, "St8__detail15_List_node_base", _Link)
_LIST.add("9_M_unhookEv", "void()", lambda link: link.join(link.previous, link.next))


@_LIST.define("7_M_hookEPS0_", "void(ptr)")
def _hook(link: _Link, following: Pointer) -> None:
    link.join(_Link(link.machine, following).previous, link.at)
    link.join(link.at, following)


@_LIST.define("11_M_transferEPS0_S1_", "void(ptr, ptr)")
def _transfer(link: _Link, first: Pointer, end: Pointer) -> None:
    if link.at != end and first != end:
        last = _Link(link.machine, end).previous
        link.join(_Link(link.machine, first).previous, end)
        link.join(link.previous, first)
        link.join(last, link.at)


@_LIST.define("10_M_reverseEv", "void()")
def _reverse(header: _Link) -> None:
    link = _Link(header.machine, header.at)
    while True:
        link.next, link.previous = link.previous, link.next
        link.at = link.previous
        if link == header:
            return


@_LIST.define("4swapERS0_S1_", "void(ptr)")
def _swap(one: _Link, place: Pointer) -> None:
    other = _Link(one.machine, place)
    ends = [(header.at, header.next, header.previous) for header in (other, one)]
    for header, (old, first, last) in zip((one, other), ends, strict=True):
        header.join(header.at, header.at if first == old else first)
        header.join(header.at if first == old else last, header.at)


# Hash tables. The order of their elements shows the hash function and the bucket counts.

_BUCKET_COUNTS = (
    2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97,
    103, 109, 113, 127, 137, 139, 149, 157, 167, 179, 193, 199, 211, 227, 241, 257, 277, 293, 313,
    337, 359, 383, 409, 439, 467, 503, 541, 577, 619, 661, 709, 761, 823, 887, 953, 1031, 1109,
    1193, 1289, 1381, 1493, 1613, 1741, 1879, 2029, 2179, 2357, 2549, 2753, 2971, 3209, 3469, 3739,
    4027, 4349, 4703, 5087, 5503, 5953, 6427, 6949, 7517, 8123, 8783, 9497, 10273, 11113, 12011,
    12983, 14033, 15173, 16411, 17749, 19183, 20753, 22447, 24281, 26267, 28411, 30727, 33223,
    35933, 38873, 42043, 45481, 49201, 53201, 57557, 62233, 67307, 72817, 78779, 85229, 92203,
    99733, 107897, 116731, 126271, 136607, 147793, 159871, 172933, 187091, 202409, 218971, 236897,
    256279, 277261, 299951, 324503, 351061, 379787, 410857, 444487, 480881, 520241, 562841, 608903,
    658753, 712697, 771049, 834181, 902483, 976369, 1056323, 1142821,
)  # fmt: skip
_FIRST_BUCKETS = 11
_MULTIPLIER, _TOP = 0xC6A4A7935BD1E995, (1 << 64) - 1


class _Policy(View):
    load_factor, next_resize = Field(0, ir.FloatType("float")), Field(8, WORD)


_POLICY = Class(CONTAINERS, "St8__detail20_Prime_rehash_policy", _Policy)


def _load_factor(policy: _Policy) -> float:
    factor = policy.load_factor
    if not isinstance(factor, float) or not 0 < factor < _TOP:
        policy.machine.undefined("undefined-operand", f"a hash table's load factor is {factor}")
    return factor


@_POLICY.define("11_M_next_bktEm", "int(int)")
def _next_count(policy: _Policy, least: int) -> int:
    if not least:
        return 1
    if least > _BUCKET_COUNTS[-1]:
        policy.machine.unsupported(f"a hash table with {least} buckets")
    count = _BUCKET_COUNTS[bisect_left(_BUCKET_COUNTS, least)]
    policy.next_resize = int(count * _load_factor(policy))
    return count


@_POLICY.define("14_M_need_rehashEmmm", "{i8, int}(int, int, int)")
def _needs_more(policy: _Policy, buckets: int, elements: int, added: int) -> tuple[int, int]:
    if elements + added > policy.next_resize:
        least = max(elements + added, 0 if policy.next_resize else _FIRST_BUCKETS)
        if (needed := least / _load_factor(policy)) >= buckets:
            return 1, _next_count(policy, max(int(needed) + 1, 2 * buckets))
        policy.next_resize = int(buckets * _load_factor(policy))
    return 0, 0


@CONTAINERS.define("_ZSt11_Hash_bytesPKvmm", "int(ptr, int, int)")
def _murmur_hash(machine: Machine, start: Value, size: Value, seed: Value) -> int:
    def mix(word: int) -> int:
        return word ^ word >> 47

    data = machine.read_bytes(start, machine.integer(size), allows_undef=True)
    state = machine.integer(seed) ^ len(data) * _MULTIPLIER & _TOP
    for offset in range(0, len(data), 8):
        word = int.from_bytes(piece := data[offset : offset + 8], "little")
        if len(piece) == 8:
            word = mix(word * _MULTIPLIER & _TOP) * _MULTIPLIER & _TOP
        state = (state ^ word) * _MULTIPLIER & _TOP
    return mix(mix(state) * _MULTIPLIER & _TOP)
