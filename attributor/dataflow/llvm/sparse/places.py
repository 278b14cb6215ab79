"""The copies and the pointer arithmetic of a function, and how its instructions move data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd, inf
from typing import Any, NamedTuple

from attributor import ir
from attributor.attributes import Returns, Within, address_of, intrinsic, ssa_form
from attributor.attributes.aliasing.callees import flows_of
from attributor.dataflow.llvm.sparse.library import library_name
from attributor.dataflow.llvm.sparse.spans import Place
from attributor.engine import Input, Query

_COPYING_CASTS = frozenset(["zext", "sext", "trunc", "bitcast", "addrspacecast"])
_COPYING_INTRINSICS = ("expect", "launder.", "strip.", "ssa.copy", "threadlocal.address")
_ACCESSOR_DEPTH = 12  # the C++ library nests that many
_MAX_NAME = 4

Name = tuple[Any, ...]
"""How the source would spell a pointer: a value, and the offset of each load on the way from it."""


class Move(NamedTuple):
    """An access of `size` bytes. An aggregate in registers counts as a pointer to its bytes.

    A load has a `source` and a `value`, a store a `target` and a `value`, and a copy both places.
    """

    size: float
    target: Place | None = None
    source: Place | None = None
    value: ir.Value | None = None


class Places:
    """A function in terms of `Place` and `Move`, with no knowledge of what memory holds."""

    def __init__(self, q: Query, function: ir.Function) -> None:
        form = ssa_form(q, function)
        # Paths only have to tell fields apart, so the default layout will do for an unknown target.
        self.layout: ir.DataLayout = q.program.module.data_layout
        self.pointer_size = self.layout.pointer_bits() // 8
        self.copies = dict(form.definitions)
        self.moves: dict[ir.Instruction, Sequence[Move]] = {}
        self._places: dict[ir.Value, Place] = {}
        self._names: dict[ir.Value, Name] = {}
        self.phis: dict[ir.Block, list[ir.Phi]] = {each: list(each.phis) for each in form.blocks}
        for added in form.phis:
            self.phis[added.block].append(added)
        for block, left in form.blocks.items():
            for phi in self.phis[block]:
                given = {value for value, source in phi.incoming if source in form.blocks}
                if len(given) == 1:
                    self.copies[phi] = given.pop()
                elif isinstance(phi.type, ir.PointerType):
                    self._add_cursor(q, phi)
            for each in left:
                if isinstance(each, ir.Load) and each in form.stored:
                    self.copies[each] = form.stored[each]
                else:
                    self._add(q, each)

    def value(self, value: ir.Value) -> ir.Value:
        """What a value is a copy of. A number stays the same in another width."""
        while value in self.copies:
            value = self.copies[value]
        return value

    def place(self, pointer: ir.Value) -> Place:
        pointer = self.value(pointer)
        if isinstance(pointer, ir.GlobalAlias):
            return self.place(pointer.aliasee)
        if isinstance(pointer, ir.ConstantExpr) and pointer.source_type is not None:
            return self._element(pointer)
        return self._places.get(pointer) or Place(pointer)

    def name(self, base: ir.Value) -> Name:
        return self._names.get(base) or (base,)

    def size(self, type: ir.Type) -> float:
        return self.layout.store_size(type) or inf

    def array_room(self, type: ir.Type, offset: int) -> float:
        """From an offset in a struct to the end of the array there. A constant hides its fields."""
        while isinstance(type, ir.StructType) and type.fields and 0 <= offset < self.size(type):
            fields = (
                (self.layout.field_offset(type, n), each) for n, each in enumerate(type.fields)
            )
            start, type = [field for field in fields if field[0] <= offset][-1]
            offset -= start
        return self.size(type) - offset if self._count(type) > 1 else inf

    def _add(self, q: Query, each: ir.Instruction) -> None:
        if _is_copy(each):
            self.copies[each] = each.operands[0]
        elif isinstance(each, ir.GetElementPtr):
            self._places[each] = self._element(each)
        elif isinstance(each, ir.Call) and (found := _returned(q, each, _ACCESSOR_DEPTH)):
            self._places[each] = self.place(found.base).plus(found)
        if moves := list(self._moves_of(each)):
            self.moves[each] = moves
            source = moves[0].source
            if source and moves[0].value and len(self.name(source.base)) < _MAX_NAME:
                self._names[each] = (*self.name(source.base), source.start)

    def _add_cursor(self, q: Query, phi: ir.Phi) -> None:
        """A phi that only moves about within one object is a place in that object."""
        phis, origins, stride = [phi], set(), 0
        for each in phis:
            for address in (address_of(q, operand) for operand in each.operands):
                offset = 1 if address.offset is None else address.offset
                stride = gcd(stride, offset, *(scale for _, scale in address.indices))
                if not isinstance(address.base, ir.Phi):
                    origins.add(address.base)
                elif address.base not in phis:
                    phis.append(address.base)
        if len(origins) == 1 and not isinstance(origin := origins.pop(), ir.Undef):
            step = Place(origin, 0, stride, choice=((phi, stride),) if stride else ())
            self._places[phi] = self.place(origin).plus(step)

    def _element(self, gep: ir.GetElementPtr | ir.ConstantExpr) -> Place:
        base, *indices = map(self.value, gep.operands)
        place, type = self.place(base), gep.source_type
        for depth, index in enumerate(indices):
            room, is_array = inf, False
            number = index.signed if isinstance(index, ir.ConstantInt) else None
            if depth and isinstance(type, ir.StructType) and number is not None:
                start, type = self.layout.field_offset(type, number), type.fields[number]
                room = self.size(type) if self._count(type) != 1 else inf
                place = place.plus(Place(base, start, room=room))
                continue
            if depth and isinstance(type, ir.ArrayType | ir.VectorType):
                # An array of one element or none ends its struct, and has as many as fit.
                is_array = self._count(type) > 1
                room, type = self.size(type) if is_array else inf, type.element
            scale = (type and self.layout.alloc_size(type)) or 1
            place = place.plus(Place(base, room=room, is_array=is_array))
            if number is None:
                place = place.plus(Place(base, 0, scale, choice=((index, scale),)))
            else:
                place = place.plus(Place(base, number * scale))
        return place

    @staticmethod
    def _count(type: ir.Type) -> int:
        return max(type.count, 1) if isinstance(type, ir.ArrayType) else 0

    def _moves_of(self, each: ir.Instruction) -> Iterator[Move]:
        match each:
            case ir.Load(pointer):
                yield self._read(each, self.place(pointer))
            case ir.Store(value, pointer):
                yield self._write(self.place(pointer), value)
            case ir.AtomicRMW() | ir.CmpXchg():
                yield Move(self.size(each.operands[1].type), self.place(each.pointer))
            case ir.ExtractValue():
                yield self._read(each, self._member(each.aggregate, each.indices))
            case ir.InsertValue():
                yield Move(self.size(each.type), Place(each), self.place(each.aggregate))
                yield self._write(self._member(each, each.indices), each.value)
            case ir.Call(callee, [to, source, length, *_]) if (name := library_name(callee)) in (
                "memcpy",
                "memmove",
                "memset",
            ):
                count, target = self.value(length), self.place(to)
                size = count.value if isinstance(count, ir.ConstantInt) else target.room
                yield Move(size, target, None if name == "memset" else self.place(source))

    def _read(self, value: ir.Value, source: Place) -> Move:
        if isinstance(value.type, ir.StructType | ir.ArrayType):
            return Move(self.size(value.type), Place(value), source)
        return Move(self.size(value.type), None, source, value)

    def _write(self, target: Place, value: ir.Value) -> Move:
        if isinstance(value.type, ir.StructType | ir.ArrayType):
            return Move(self.size(value.type), target, self.place(value))
        return Move(self.size(value.type), target, None, value)

    def _member(self, aggregate: ir.Value, indices: Sequence[int]) -> Place:
        numbers = [ir.ConstantInt(ir.IntType(32), each) for each in (0, *indices)]
        offset, _ = self.layout.gep_offset(aggregate.type, numbers) or (0, ())
        return Place(self.value(aggregate), offset)


def _is_copy(each: ir.Instruction) -> bool:
    if isinstance(each, ir.Cast):
        return each.opcode in _COPYING_CASTS
    return isinstance(each, ir.Freeze) or intrinsic(each).startswith(_COPYING_INTRINSICS)


@Input
def places(q: Query, function: ir.Function) -> Places:
    return Places(q, function)


def sole_return(q: Query, function: ir.Function) -> ir.Return | None:
    blocks = () if function.is_declaration else ssa_form(q, function).blocks
    returns = [end for each in blocks if isinstance(end := each.terminator, ir.Return)]
    return returns[0] if len(returns) == 1 else None


def _returned(q: Query, call: ir.Call, depth: int) -> Place | None:
    """The operand or the global that a call's result always points into, if there is one."""
    callee = call.callee
    if not (depth and isinstance(callee, ir.Function) and isinstance(call.type, ir.PointerType)):
        return None
    found = _result_of(q, (callee, depth))
    if found and isinstance(found.base, ir.Argument):
        fits = found.base.index < len(call.arguments)
        return found._replace(base=call.operands[found.base.index]) if fits else None
    return found


@Input
def _result_of(q: Query, key: tuple[ir.Function, int]) -> Place | None:
    function, depth = key
    if function.is_declaration:
        match [each.pointer for each in flows_of(q, function) or () if isinstance(each, Returns)]:
            case [int(number)]:
                return Place(function.arguments[number])
            case [Within(int(number))]:
                return Place(function.arguments[number], 0, 1, choice=None)
        return None
    form, end = ssa_form(q, function), sole_return(q, function)
    place = Place(end.value) if end and end.value else None
    while place:
        address = address_of(q, place.base)
        if address.constant is None:
            return None
        place = Place(address.base, address.constant).plus(place)
        if isinstance(place.base, ir.Load) and place.base in form.stored:  # a C++ reference
            place = place._replace(base=form.stored[place.base])
        elif isinstance(place.base, ir.Call):
            inner = _returned(q, place.base, depth - 1)
            place = inner and inner.plus(place)
        else:
            return place if isinstance(place.base, ir.Argument | ir.GlobalVariable) else None
    return None
