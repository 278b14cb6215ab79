"""Types. All but named structs are interned, so they are compared with `is`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from attributor.ir.errors import EditError
from attributor.ir.model.intern import intern
from attributor.ir.model.names import quote, spell

FLOAT_BITS = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}

_COMMON_INTEGERS: dict[int, IntType] = {}
_COMMON_POINTERS: dict[int, PointerType] = {}


class Type:
    """The base of all types. They are interned, so compare them with `is`."""

    __slots__ = ("__weakref__", "_holds_pointer", "_text")
    _holds_pointer: bool
    _text: str

    def __str__(self) -> str:
        try:
            return self._text
        except AttributeError:
            for type in parts_first(self, lambda type: hasattr(type, "_text")):
                type._text = type._spell()
            return self._text

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def _spell(self) -> str:
        return self._text

    @property
    def scalar(self) -> Type:
        """The element of a vector; any other type itself."""
        return self

    @property
    def contained(self) -> tuple[Type, ...]:
        """The types that this one is directly made of."""
        return ()

    @property
    def holds_pointer(self) -> bool:
        """Whether it is a pointer, or has one among its parts at any depth."""
        try:
            return self._holds_pointer
        except AttributeError:
            for type in parts_first(self, lambda type: hasattr(type, "_holds_pointer")):
                type._holds_pointer = isinstance(type, PointerType) or any(
                    part._holds_pointer for part in type.contained
                )
            return self._holds_pointer


def parts_first(root: Type, is_done: Callable[[Type], bool]) -> Iterator[Type]:
    """Each type in `root` that is not done, after its parts. The caller must make it done."""
    pending = [root]  # named structs nest without limit, so no recursion
    while pending:
        current = pending.pop()
        if not is_done(current):
            if missing := [part for part in current.contained if not is_done(part)]:
                pending += [current, *missing]
            else:
                yield current


class VoidType(Type):
    """`void`."""

    __slots__ = ()

    def __new__(cls) -> VoidType:
        return intern(cls, None, _text="void")


class LabelType(Type):
    """`label`, the type of a block."""

    __slots__ = ()

    def __new__(cls) -> LabelType:
        return intern(cls, None, _text="label")


class TokenType(Type):
    """`token`."""

    __slots__ = ()

    def __new__(cls) -> TokenType:
        return intern(cls, None, _text="token")


class MetadataType(Type):
    """`metadata`, the type of a `MetadataValue`."""

    __slots__ = ()

    def __new__(cls) -> MetadataType:
        return intern(cls, None, _text="metadata")


class X86Type(Type):
    """`x86_amx`, or `x86_mmx`, which LLVM 20 removed."""

    __slots__ = __match_args__ = ("name",)
    name: str

    def __new__(cls, name: str) -> X86Type:
        return intern(cls, name, name=name, _text=name)


class IntType(Type):
    """`iN`, where N is `bits`."""

    __slots__ = __match_args__ = ("bits",)
    bits: int

    def __new__(cls, bits: int) -> IntType:
        if found := _COMMON_INTEGERS.get(bits):
            return found
        if not isinstance(bits, int) or bits < 1:
            raise EditError(f"an integer type cannot have {bits!r} bits")
        return intern(cls, bits, bits=bits, _text=f"i{bits}")


class FloatType(Type):
    """A floating-point type, by its name in the IR, such as `half` or `double`."""

    __slots__ = ("bits", "name")
    __match_args__ = ("name",)
    name: str
    bits: int

    def __new__(cls, name: str) -> FloatType:
        return intern(cls, name, name=name, bits=FLOAT_BITS[name], _text=name)


class PointerType(Type):
    """`ptr`, in an address space."""

    __slots__ = __match_args__ = ("address_space",)
    address_space: int

    def __new__(cls, address_space: int = 0) -> PointerType:
        found = _COMMON_POINTERS.get(address_space)
        return found or intern(cls, address_space, address_space=address_space)

    def _spell(self) -> str:
        return f"ptr addrspace({self.address_space})" if self.address_space else "ptr"


class VectorType(Type):
    """`<count x element>`, with `vscale x` if it is `scalable`."""

    __slots__ = ("count", "element", "scalable")
    __match_args__ = ("element", "count", "scalable")
    element: Type
    count: int
    scalable: bool

    def __new__(cls, element: Type, count: int, scalable: bool = False) -> VectorType:
        key = (element, count, scalable)
        return intern(cls, key, element=element, count=count, scalable=scalable)

    def _spell(self) -> str:
        return f"<{'vscale x ' if self.scalable else ''}{self.count} x {self.element}>"

    @property
    def scalar(self) -> Type:
        return self.element

    @property
    def contained(self) -> tuple[Type, ...]:
        return (self.element,)


class ArrayType(Type):
    """`[count x element]`."""

    __slots__ = ("count", "element")
    __match_args__ = ("element", "count")
    element: Type
    count: int

    def __new__(cls, element: Type, count: int) -> ArrayType:
        return intern(cls, (element, count), element=element, count=count)

    def _spell(self) -> str:
        return f"[{self.count} x {self.element}]"

    @property
    def contained(self) -> tuple[Type, ...]:
        return (self.element,)


class StructType(Type):
    """A literal struct, or with a name a new type unlike any other. No `fields` makes it opaque."""

    __slots__ = ("fields", "is_opaque", "name", "packed")
    __match_args__ = ("fields", "packed", "name")
    fields: tuple[Type, ...]
    packed: bool
    name: str | None
    is_opaque: bool

    def __new__(
        cls, fields: Iterable[Type] | None, packed: bool = False, name: str | None = None
    ) -> StructType:
        members = tuple(fields or ())
        if name is None:
            key = (members, packed)
            return intern(cls, key, fields=members, packed=packed, name=None, is_opaque=False)
        self = object.__new__(cls)
        self.fields, self.packed, self.name, self.is_opaque = members, packed, name, fields is None
        self._text = "%" + spell(name)
        return self

    def _spell(self) -> str:
        if self.is_opaque:
            return "opaque"
        body = f"{{ {', '.join(map(str, self.fields))} }}" if self.fields else "{}"
        return f"<{body}>" if self.packed else body

    @property
    def contained(self) -> tuple[Type, ...]:
        return self.fields


class FunctionType(Type):
    """`result (parameters)`, with `...` if it is `variadic`."""

    __slots__ = ("parameters", "result", "variadic")
    __match_args__ = ("result", "parameters", "variadic")
    result: Type
    parameters: tuple[Type, ...]
    variadic: bool

    def __new__(
        cls, result: Type, parameters: Iterable[Type] = (), variadic: bool = False
    ) -> FunctionType:
        types = tuple(parameters)
        key = (result, types, variadic)
        return intern(cls, key, result=result, parameters=types, variadic=variadic)

    def _spell(self) -> str:
        parameters = [*map(str, self.parameters), *["..."] * self.variadic]
        return f"{self.result} ({', '.join(parameters)})"

    @property
    def contained(self) -> tuple[Type, ...]:
        return (self.result, *self.parameters)


class TargetType(Type):
    """`target("name", types..., integers...)`."""

    __slots__ = __match_args__ = ("name", "parameters")
    name: str
    parameters: tuple[Type | int, ...]

    def __new__(cls, name: str, parameters: Iterable[Type | int] = ()) -> TargetType:
        members = tuple(parameters)
        return intern(cls, (name, members), name=name, parameters=members)

    def _spell(self) -> str:
        return f"target({', '.join([quote(self.name), *map(str, self.parameters)])})"

    @property
    def contained(self) -> tuple[Type, ...]:
        return tuple(p for p in self.parameters if isinstance(p, Type))


_COMMON_INTEGERS.update({bits: IntType(bits) for bits in (1, 8, 16, 32, 64)})
_COMMON_POINTERS.update({space: PointerType(space) for space in range(10)})
VOID = VoidType()
LABEL = LabelType()
TOKEN = TokenType()
METADATA = MetadataType()
I1 = IntType(1)
PTR = PointerType()


def member_type(aggregate: Type, index: int) -> Type | None:
    """The type at `index` of a struct or array, or None if there is no such member."""
    if isinstance(aggregate, StructType):
        return aggregate.fields[index] if 0 <= index < len(aggregate.fields) else None
    if isinstance(aggregate, ArrayType) and 0 <= index < aggregate.count:
        return aggregate.element
    return None


def shaped_like(model: Type, element: Type) -> Type:
    """`element`, or a vector of it if `model` is a vector."""
    if isinstance(model, VectorType):
        return VectorType(element, model.count, model.scalable)
    return element
