"""A function body under construction: its text, and the values that are in scope."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import attrs

from . import contracts
from .contracts import DATA_ALIGN, DATA_BYTES, Contract, Kind, Signature, Storage, Value
from .outline import PADDED_SHAPES, Callee, Outline

_PREDICATES = ("eq", "eq", "ne", "ne", "slt", "sgt", "sle", "ult", "ugt", "uge")
_HELPER_RANK = 99  # above all others, since it calls none of them
_HELPER_DEPTH = 3  # where statements neither call nor nest

# The result, parameters and attributes of each.
_ALLOCATION = 'allockind("alloc,uninitialized") allocsize(0)'
_ALIGNED_ALLOCATION = 'allockind("alloc,uninitialized,aligned") allocsize(1)'
_LIBRARY = {
    "malloc": ("noalias ptr", "i64", _ALLOCATION),
    "calloc": ("noalias ptr", "i64, i64", 'allockind("alloc,zeroed") allocsize(0,1)'),
    "free": ("void", "ptr allocptr captures(none)", 'allockind("free")'),
    "valloc": ("noalias ptr", "i64", _ALLOCATION),
    "take_line": ("noalias align 64 ptr", "i64", _ALLOCATION),
    "memalign": ("noalias ptr", "i64 allocalign, i64", _ALIGNED_ALLOCATION),
}
_OVERALIGNED = ("valloc", "valloc", "take_line", "take_line", "memalign")
_LINE = 64  # the alignment that all of those give


def branch(condition: Value | str, if_true: str, if_false: str) -> str:
    return f"br {condition}, label %{if_true}, label %{if_false}"


class Body:
    def __init__(self, outline: Outline, function: Callee, statement: Callable[[Body], None]):
        self.outline = outline
        self.dice = outline.dice
        self.function = function
        self.allocas: list[str] = []
        self.lines: list[str] = []
        self.block = "entry"
        self.scope: list[Value] = []
        self.storage: list[Storage] = []
        self.depth = self.loop_depth = 0
        self.has_pads = False
        self.attributes: set[str] = set()  # that its statements call for
        self._statement = statement
        self._used: set[str] = set()
        self._counts: Counter[str] = Counter()
        self.parameters = [self._parameter(each) for each in function.signature.parameters]

    def _parameter(self, contract: Contract) -> Value:
        kind = contract.kind
        name = "%n" if kind is Kind.FUEL else self.name("p" if kind.type == "ptr" else "x")
        value = contracts.received(name, kind)
        if kind in (Kind.OWNED, Kind.COPY):
            value = self.own(value, on_heap=kind is Kind.OWNED)
        return self.keep(value)

    def helper(
        self,
        signature: Signature,
        linkage: str,
        attributes: str = "",
        statement: Callable[[Body], None] | None = None,
    ) -> Body:
        """The body of a new function, for one statement of this one to call."""
        name = self.outline.fresh_name("@helper")
        function = Callee(name, signature, linkage, attributes, _HELPER_RANK)
        helper = Body(self.outline, function, statement or self._statement)
        helper.depth = _HELPER_DEPTH
        return helper

    def name(self, stem: str) -> str:
        return "%" + self.label(stem)

    def label(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}"

    def emit(self, instruction: str) -> None:
        self.lines.append("  " + instruction)

    def assign(self, stem: str, instruction: str) -> str:
        name = self.name(stem)
        self.emit(f"{name} = {instruction}")
        return name

    def compute(self, type: str, instruction: str, defined: bool = True) -> Value:
        """Emit an instruction with an integer result, which later ones may use."""
        name = self.assign("c" if type == "i1" else "v", instruction)
        return self.keep(Value(name, type, defined=defined))

    def keep(self, value: Value) -> Value:
        self.scope.append(value)
        return value

    def show(self, value: Value) -> None:
        """Store a value where the outside sees it, even if it is undef or poison."""
        if value.type[0] == "i" and int(value.type[1:]) % 8:  # or some bits would be unspecified
            value = self.resized(value, "i32")
        name = self.outline.fresh_name("@seen")
        self.outline.lines[name] = f"{name} = global {value.type} zeroinitializer, align 8"
        self.emit(f"store {self.use(value)}, ptr {name}, align 8")

    def start(self, label: str, after: str = "") -> None:
        """Begin a block. `after` is the terminator of the one before, unless it has one."""
        if after:
            self.emit(after)
        self.lines.append(f"{label}:")
        self.block = label

    def go_to(self, label: str) -> None:
        self.start(label, f"br label %{label}")

    def test(self, comparison: str) -> Value:
        """An `icmp` that later statements do not use."""
        return Value(self.assign("c", f"icmp {comparison}"), "i1")

    @contextmanager
    def nested(self) -> Iterator[None]:
        """For code that does not dominate what follows it."""
        outer = len(self.scope)
        with self.deeper():
            yield
        del self.scope[outer:]

    @contextmanager
    def deeper(self) -> Iterator[None]:
        """For statements inside another. The deeper they are, the simpler."""
        self.depth += 1
        yield
        self.depth -= 1

    def statements(self, most: int = 2) -> None:
        for _ in range(self.dice.random.randint(1, most)):
            self._statement(self)

    @contextmanager
    def only_if(self, condition: Value, *, leaves: bool = False) -> Iterator[None]:
        """For code that runs if a condition holds. If it `leaves`, it ends its own block."""
        then, after = self.label("then"), self.label("after")
        self.start(then, branch(condition, then, after))
        with self.nested():
            yield
        self.start(after, "" if leaves else f"br label %{after}")

    def find(self, accept: Callable[[Value], bool], globals: float = 0.3) -> Value | None:
        """A value in scope. Unused ones come first, so that results flow somewhere."""
        local = [value for value in self.scope if accept(value)]
        if not local or self.dice.chance(globals):
            local = [value for value in self.outline.addresses if accept(value)] or local
        if not local:
            return None
        unused = [value for value in local if value.text not in self._used]
        return self.use(self.dice.pick(unused if unused and self.dice.chance(0.8) else local))

    def use(self, value: Value) -> Value:
        self._used.add(value.text)
        return value

    def unused(self) -> list[Value]:
        return [value for value in self.scope if value.text not in self._used]

    def constant(self, type: str = "i32") -> Value:
        number = self.dice.number(int(type[1:]))
        return Value(("false", "true")[number] if type == "i1" else str(number), type)

    def integer(self, type: str = "i32", *, loose: bool = False, constant: float = 0.2) -> Value:
        """An integer operand. With `loose` it may be undef or poison."""
        dice = self.dice
        if loose and dice.chance(0.12, "undef"):
            return Value(dice.pick(("undef", "poison")), type, defined=False)
        found = None if dice.chance(constant) else self.find(lambda v: v.kind is Kind.INT, 0)
        if found is None:
            return self.constant(type)
        found = self.resized(found, type)
        return found if loose else self.frozen(found)

    def frozen(self, value: Value) -> Value:
        if value.defined:
            return value
        name = self.assign("z", f"freeze {value}")
        return self.use(self.keep(attrs.evolve(value, text=name, defined=True)))

    def resized(self, value: Value, type: str) -> Value:
        if value.type == type:
            return value
        narrows = int(value.type[1:]) > int(type[1:])
        cast = "trunc" if narrows else self.dice.pick(("zext", "sext"))
        defined = value.defined
        if cast != "sext" and self.dice.chance(0.2, "poison_flags"):
            cast, defined = f"{cast} {self.dice.pick(('nuw', 'nsw')) if narrows else 'nneg'}", False
        return self.use(self.compute(type, f"{cast} {value} to {type}", defined))

    def below(self, bound: int, constant: float = 0.4) -> Value:
        """An i32 from 0 up to a power of two."""
        value = self.integer(constant=constant)
        if not value.text.startswith("%"):
            return Value(str(int(value.text) % bound), "i32")
        return self.use(self.compute("i32", f"and {value}, {bound - 1}"))

    def condition(self, loose: bool = False) -> Value:
        dice = self.dice
        found = self.find(lambda v: v.type == "i1", 0) if dice.chance(0.4) else None
        if found is None:
            left = self.find(lambda v: v.kind is Kind.INT and v.type != "i1", 0)
            left = left or self.load_integer()
            right = self.integer(left.type, constant=0.8)
            right = self.constant(left.type) if right == left else right
            compare = f"icmp {dice.pick(_PREDICATES)} {left}, {right.text}"
            found = self.use(self.compute("i1", compare, left.defined))
        return found if loose else self.frozen(found)

    def rare_condition(self) -> Value:
        """A condition that is mostly false, and that only a run can tell."""
        found = self.find(lambda v: v.kind is Kind.INT and v.type == "i32", 0)
        value = self.frozen(found or self.load_integer())
        return self.test(f"eq {value}, {self.dice.pick((0, 1))}")

    def load(self, type: str, pointer: Value, align: int) -> Value:
        return self.compute(type, f"load {type}, {pointer}, align {align}", pointer.is_initialized)

    def load_integer(self) -> Value:
        pointer = self.data(4)
        return self.use(self.load("i32", pointer, min(pointer.align, 4)))

    def own(self, pointer: Value, *, on_heap: bool) -> Value:
        storage = Storage(pointer.text, on_heap, self.loop_depth)
        self.storage.append(storage)
        return attrs.evolve(pointer, storage=frozenset([storage]))

    def alloca(self, type: str, align: int) -> str:
        name = self.name("s")
        line = f"  {name} = alloca {type}, align {align}"
        (self.lines if self.depth and self.dice.chance(0.3) else self.allocas).append(line)
        return name

    def allocate(self, size: int = DATA_BYTES, *, on_heap: bool = False) -> Value:
        """A new object with integers in it. It is not in scope yet."""
        dice = self.dice
        type, size = dice.shape(size)
        align = dice.pick((4, 8, 8, 16))
        is_overaligned = on_heap and dice.chance(0.9, "allocators")
        zeroed = on_heap and not is_overaligned and dice.chance(0.3)
        if on_heap:
            allocator = (
                dice.pick(_OVERALIGNED) if is_overaligned else "calloc" if zeroed else "malloc"
            )
            first = {"calloc": "i64 1, ", "memalign": f"i64 {_LINE}, "}.get(allocator, "")
            name = self.assign("h", f"call ptr {self.library(allocator)}({first}i64 {size})")
            align = _LINE if is_overaligned else min(size, 8)
        else:
            name = self.alloca(type, align)
        pointer = self.own(contracts.data_pointer(name, size, align), on_heap=on_heap)
        if not zeroed and dice.chance(0.15, "undef"):
            self.storage[-1].initialized = False
        elif not zeroed:
            self.initialize(pointer, type)
            self.storage[-1].initialized = (type, size) not in PADDED_SHAPES
        return pointer

    def initialize(self, pointer: Value, type: str) -> None:
        scalar = type.startswith("i")
        contents = self.integer(type, constant=0.6).text if scalar else self.dice.contents(type)
        align = pointer.align if pointer.align == _LINE else DATA_ALIGN
        self.emit(f"store {type} {contents}, {pointer}, align {align}")

    def library(self, name: str) -> str:
        family = '"alloc-family"="malloc"'
        result, parameters, attributes = _LIBRARY[name]
        if self.outline.describes_library or name in _OVERALIGNED:
            attributes = f"nocallback nounwind willreturn {attributes} {family}"
            return self.outline.declare(f"@{name}", result, parameters, attributes)
        return self.outline.declare(f"@{name}", result, parameters.partition(" allocptr")[0])

    def data(
        self, size: int, align: int = 1, *, write: bool = False, lasting: bool = False
    ) -> Value:
        """A pointer that is safe to access. A `lasting` one outlives this call if it can."""

        def accept(value: Value) -> bool:
            fits = value.offers(size, align, write) and not value.nullable
            return fits and not (lasting and value.on_stack)

        found = None if not lasting and self.dice.chance(0.08) else self.find(accept)
        if found is None and lasting and "heap" not in self.dice.features:
            return self.outline.fallback()
        on_heap = lasting or self.dice.chance(0.3, "heap")
        return found or self.use(self.keep(self.allocate(size, on_heap=on_heap)))

    def slot(self) -> Value:
        found = None if self.dice.chance(0.15) else self.find(lambda v: v.kind is Kind.SLOT)
        if found is None:
            found = self.own(Value(self.alloca("ptr", 8), "ptr", Kind.SLOT), on_heap=False)
            self.store_pointer(self.value(Kind.DATA), self.use(self.keep(found)))
        return found

    def store_pointer(self, pointer: Value, slot: Value) -> None:
        for storage in pointer.storage:
            storage.escaped = True
        self.emit(f"store {pointer}, {slot}, align 8")

    def code(self, constant: float = 0.3) -> Value:
        found = None if self.dice.chance(constant) else self.find(lambda v: v.kind is Kind.CODE, 0)
        return found or Value(self.dice.pick(self.outline.targets).name, "ptr", Kind.CODE)

    def opaque(self) -> Value:
        dice = self.dice
        if dice.chance(0.25, "null") or dice.chance(0.2, "poison_attributes"):
            return contracts.NULL
        if dice.chance(0.1, "undef"):
            return Value(dice.pick(("undef", "poison")), "ptr", Kind.OPAQUE, defined=False)
        return self.find(lambda v: v.type == "ptr") or self.data(1)

    def value(self, kind: Kind, *, lasting: bool = False) -> Value:
        """A value that keeps a contract."""
        dice = self.dice
        match kind:
            case Kind.INT | Kind.LOOSE:
                return self.integer(loose=kind is Kind.LOOSE, constant=0.1 if lasting else 0.35)
            case Kind.FUEL:
                return self.parameters[0]
            case Kind.VIEW:
                return self.data(4, lasting=lasting)
            case Kind.MAYBE | Kind.LOW if dice.chance(0.6 if kind is Kind.MAYBE else 0.4):
                found = self.find(lambda v: v.nullable and v.offers(DATA_BYTES, DATA_ALIGN, True))
                return found if found and not (lasting and found.on_stack) else contracts.NULL
            case Kind.UNIQUE if not lasting:
                return self.allocate()
            case Kind.OWNED:
                return self.allocate(on_heap=True)
            case Kind.OPAQUE:
                return self.opaque()
            case Kind.SLOT:
                return self.slot()
            case Kind.CODE:
                return self.code()
            case Kind.PAIR:
                return self._pair(lasting)
        return self.data(DATA_BYTES, DATA_ALIGN, write=True, lasting=lasting)

    def _pair(self, lasting: bool) -> Value:
        number, pointer = self.integer(), self.value(Kind.DATA, lasting=lasting)
        half = self.assign("t", f"insertvalue {contracts.PAIR_TYPE} poison, {number}, 0")
        whole = self.assign("t", f"insertvalue {contracts.PAIR_TYPE} {half}, {pointer}, 1")
        return Value(whole, contracts.PAIR_TYPE, Kind.PAIR, storage=pointer.storage)

    def fulfil(self, contract: Contract, *, lasting: bool = False) -> Value:
        if contract.below:
            return self.below(contract.below)
        return self.value(contract.kind, lasting=lasting)

    def finish(self) -> None:
        """End the block with a `ret`."""
        result = self.function.signature.result
        self.emit(f"ret {self.fulfil(result, lasting=True)}" if result else "ret void")

    def text(self) -> str:
        function, signature = self.function, self.function.signature
        parameters = ", ".join(
            f"{contract.as_parameter} {value.text}"
            for contract, value in zip(signature.parameters, self.parameters, strict=True)
        )
        header = [
            "define",
            function.linkage,
            signature.as_result,
            f"{function.name}({parameters})",
            function.attributes,
            *sorted(self.attributes),
            "personality ptr @__gxx_personality_v0" * self.has_pads,
            "{",
        ]
        entry = ["entry:"] if self.block != "entry" else []
        return "\n".join([" ".join(filter(None, header)), *entry, *self.allocas, *self.lines, "}"])
