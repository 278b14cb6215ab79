"""Global variables, aliases and ifuncs, and what they share with functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from attrs import define

from attributor.ir.edit import journal
from attributor.ir.errors import EditError
from attributor.ir.model.attributes import NO_ATTRIBUTES, AttributeSet
from attributor.ir.model.constants import Constant
from attributor.ir.model.metadata import MDNode
from attributor.ir.model.names import spell
from attributor.ir.model.types import PointerType, Type
from attributor.ir.model.values import Editable, Use, Value, editable, renamable, uses_in_file_order

if TYPE_CHECKING:
    from attributor.ir.model.module import Module

LINKAGES = frozenset(
    [
        "private",
        "internal",
        "available_externally",
        "linkonce",
        "weak",
        "common",
        "appending",
        "extern_weak",
        "linkonce_odr",
        "weak_odr",
        "external",
    ]
)


@define(eq=False, repr=False)
class Comdat:
    """A group of symbols that the linker keeps or drops together."""

    name: str
    selection: str = "any"

    def __repr__(self) -> str:
        return f"Comdat({self.name!r}, {self.selection!r})"


class GlobalValue(Constant):
    """A symbol. As a value it is its address; `value_type` is the type of what is there."""

    __slots__ = (
        "_align",
        "_attachments",
        "_comdat",
        "_dirty",
        "_dll_storage",
        "_dso_local",
        "_linkage",
        "_name",
        "_number",
        "_offset",
        "_partition",
        "_rank",
        "_section",
        "_thread_local",
        "_unnamed_addr",
        "_visibility",
        "module",
        "operands",
        "value_type",
    )
    type: PointerType
    operands: list[Value]

    name: str = renamable()
    visibility: Editable[str] = editable("_visibility")
    dll_storage: Editable[str | None] = editable("_dll_storage")
    unnamed_addr: Editable[str | None] = editable("_unnamed_addr")  # or "local_unnamed_addr"
    thread_local: Editable[str | None] = editable("_thread_local")  # such as "generaldynamic"
    comdat: Editable[Comdat | None] = editable("_comdat")
    section: Editable[str | None] = editable("_section")
    partition: Editable[str | None] = editable("_partition")
    align: Editable[int | None] = editable("_align")

    def __init__(self, module: Module, name: str, value_type: Type, address_space: int) -> None:
        self.module = module
        self._name = name
        self.value_type = value_type
        self.type = PointerType(address_space)
        self.operands = []
        self._uses = {}
        self._linkage = "external"
        self._visibility = "default"
        self._dso_local = False
        self._dll_storage: str | None = None
        self._unnamed_addr: str | None = None
        self._thread_local: str | None = None
        self._comdat: Comdat | None = None
        self._section: str | None = None
        self._partition: str | None = None
        self._align: int | None = None
        self._attachments: tuple[tuple[str, MDNode], ...] = ()
        self._number = -1
        self._offset = -1  # in the source text
        self._rank = 0  # among all globals
        self._dirty = False

    @property
    def linkage(self) -> str:
        return self._linkage

    @linkage.setter
    def linkage(self, linkage: str) -> None:
        if linkage not in LINKAGES:
            raise EditError(f"'{linkage}' is not a linkage")
        journal.update(self, "_linkage", linkage)
        if self.is_local:  # LLVM allows a local symbol nothing else
            self.visibility, self.dll_storage = "default", None

    @property
    def dso_local(self) -> bool:
        """Stated, or implied by the linkage or the visibility."""
        hidden = self._visibility != "default" and self._linkage != "extern_weak"
        return self._dso_local or self.is_local or hidden

    @dso_local.setter
    def dso_local(self, dso_local: bool) -> None:
        journal.update(self, "_dso_local", dso_local)

    @property
    def is_local(self) -> bool:
        return self._linkage in ("internal", "private")

    @property
    def is_declaration(self) -> bool:
        return not self.operands

    @property
    def is_attached(self) -> bool:
        """False once erased."""
        return self not in self.module._erased

    @property
    def address_space(self) -> int:
        return self.type.address_space

    @property
    def metadata(self) -> Mapping[str, MDNode]:
        """The first attachment of each kind; `all_metadata` has repeated kinds too."""
        return dict(reversed(self._attachments))

    @property
    def all_metadata(self) -> tuple[tuple[str, MDNode], ...]:
        return self._attachments

    def set_metadata(self, kind: str, node: MDNode | None) -> None:
        kept = tuple(pair for pair in self._attachments if pair[0] != kind)
        journal.update(self, "_attachments", kept if node is None else (*kept, (kind, node)))

    @property
    def ir_line(self) -> int | None:
        return self.module._line(self._offset)

    @property
    def uses(self) -> Sequence[Use]:
        """All uses, in file order. The bodies that mention the symbol are parsed for it."""
        with self.module._lock:
            self.module._reader.read_users(self)
            return uses_in_file_order(self._uses or ())

    @property
    def reference(self) -> str:
        return f"@{spell(self._name) if self._name else self._number}"

    def _module(self) -> Module:
        return self.module

    def _touch(self) -> None:
        if not self._dirty:
            journal.assign(self.module, self, "_dirty", True)

    def _position(self) -> tuple[int, int]:
        return self._rank, -2

    def _only_operand(self, value: Constant | None, type: Type) -> list[Value]:
        if value is not None and value.type is not type:
            raise EditError(f"{self.reference} needs a constant of type {type}, not {value.type}")
        return [] if value is None else [value]


class GlobalVariable(GlobalValue):
    """A variable of `value_type`. As a value it is the variable's address."""

    __slots__ = (
        "_attributes",
        "_externally_initialized",
        "_is_constant",
        "code_model",
        "sanitizers",
    )

    is_constant: Editable[bool] = editable("_is_constant")
    externally_initialized: Editable[bool] = editable("_externally_initialized")
    attributes: Editable[AttributeSet] = editable("_attributes")

    def __init__(self, module: Module, name: str, value_type: Type, address_space: int) -> None:
        super().__init__(module, name, value_type, address_space)
        self._is_constant = self._externally_initialized = False
        self._attributes = NO_ATTRIBUTES
        self.code_model: str | None = None
        self.sanitizers: tuple[str, ...] = ()

    @property
    def initializer(self) -> Constant | None:
        return cast("Constant", self.operands[0]) if self.operands else None

    @initializer.setter
    def initializer(self, value: Constant | None) -> None:
        journal.set_operands(self, self._only_operand(value, self.value_type))
        if value is None and self._linkage != "extern_weak":
            self.linkage, self.comdat = "external", None
        elif value is not None and self._linkage == "extern_weak":
            self.linkage = "weak"


def _target() -> Any:
    """The only operand of a symbol. It keeps its type."""

    def set_target(self: GlobalValue, value: Constant) -> None:
        journal.set_operands(self, self._only_operand(value, self.operands[0].type))

    return property(lambda self: self.operands[0], set_target)


class GlobalAlias(GlobalValue):
    """Another name for `aliasee`."""

    __slots__ = ()
    aliasee: Editable[Constant] = _target()


class GlobalIFunc(GlobalValue):
    """A function whose address the loader gets by calling `resolver`."""

    __slots__ = ()
    resolver: Editable[Constant] = _target()
