"""The symbols of a generated module, chosen before any body is written."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import TypeVar

import attrs

from ..features import COMPANIONS, LAYOUTS, RARE_FEATURES
from ..library import Library
from .contracts import Contract, Kind, Signature, Value, data_pointer

T = TypeVar("T")

# Each module takes only some of the features, so that those it has meet each other often.
_FEATURE_SHARE = 0.4
_COMMON_SHARE = 0.7
_RARE_SHARE = 0.1
_COMMON_FEATURES = frozenset({"declarations", "globals", "linkages"})

# The type and size of objects that hold integers.
_SHAPES = (("i32", 4), ("i64", 8), ("[2 x i32]", 8), ("[4 x i32]", 16), ("{ i32, i32 }", 8))
# A store of one of these leaves the end of its object alone.
PADDED_SHAPES = (
    ("i24", 4), ("i48", 8), ("x86_fp80", 16), ("[2 x i24]", 8), ("<3 x i8>", 4), ("<3 x i16>", 8),
    ("<3 x i32>", 16), ("<2 x i24>", 8), ("<4 x i24>", 16),
)  # fmt: skip
_PACKED_SHAPES = (("<32 x i1>", 4), ("<16 x i4>", 8), ("<4 x i32>", 16))

_HOOKS = (
    '"instrument-function-entry"="__cyg_profile_func_enter"',
    '"instrument-function-exit"="__cyg_profile_func_exit"',
    '"instrument-function-entry-inlined"="mcount"',
    '"instrument-function-exit-inlined"="__cyg_profile_func_exit"',
)

_LINKAGES = ("private", "weak", "linkonce", "weak_odr", "linkonce_odr", "available_externally")
_MEMORY = (
    "none", "read", "write", "argmem: read", "argmem: write", "argmem: readwrite",
    "inaccessiblemem: readwrite", "argmem: readwrite, inaccessiblemem: readwrite",
    "read, argmem: readwrite", "readwrite, argmem: none",
)  # fmt: skip
_PROMISES = ("nounwind", "willreturn", "nofree", "nosync", "nocallback", "norecurse")
_POINTER_PROMISES = (
    "captures(none)", "captures(none)", "captures(none) readonly", "readonly", "writeonly",
    "readnone", "nofree", "captures(address)", "captures(ret: address, provenance)",
    "captures(address, read_provenance)",
)  # fmt: skip

# What a contract makes true, and what makes poison of some values that it allows.
_TRUE_ATTRIBUTES = {
    Kind.INT: ("noundef",),
    Kind.DATA: ("noundef", "nonnull", "noundef nonnull", "align 4", "dereferenceable(8)"),
    Kind.VIEW: ("noundef", "nonnull", "dereferenceable(4)", "dereferenceable(2)"),
    Kind.MAYBE: ("noundef", "align 4", "noundef align 4", "dereferenceable_or_null(8)"),
    Kind.LOW: ("noundef", "align 4"),
    Kind.SLOT: ("noundef", "align 8", "dereferenceable(8)"),
    Kind.CODE: ("noundef", "nonnull"),
}
_POISONING_ATTRIBUTES = {
    Kind.LOOSE: ("range(i32 0, 2)", "range(i32 1, 4)", "range(i32 1, 0)", "range(i32 -2, 8)"),
    Kind.OPAQUE: ("nonnull", "nonnull", "align 8", "align 16", "nonnull align 4"),
}


class Dice:
    """The random choices of one module."""

    def __init__(self, seed: int, features: frozenset[str]) -> None:
        self.random = Random(seed)
        few = len(features) <= len(_COMMON_FEATURES)
        shares = dict.fromkeys(_COMMON_FEATURES, _COMMON_SHARE)
        shares |= dict.fromkeys(RARE_FEATURES, _RARE_SHARE)
        taken = [f for f in sorted(features) if self.chance(shares.get(f, _FEATURE_SHARE)) or few]
        self.features = features.intersection(
            [*taken, *(other for name in taken for other in COMPANIONS.get(name, ()))]
        )

    def chance(self, share: float, feature: str | None = None) -> bool:
        return self.random.random() < share and (feature is None or feature in self.features)

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.random.random() * len(options))]

    def weighted(self, options: Sequence[tuple[T, float, str | None]]) -> T:
        """One of (option, weight, the feature that it needs)."""
        allowed = [each for each in options if each[2] is None or each[2] in self.features]
        return self.random.choices(allowed, [weight for _, weight, _ in allowed])[0][0]

    def number(self, bits: int = 32) -> int:
        if bits == 1:
            return self.pick((0, 1))
        if bits < 8:
            return self.random.getrandbits(bits)
        if self.chance(0.85):
            return self.pick((0, 0, 1, 1, 2, 3, 4, 5, 7, -1))
        top = 1 << bits - 1
        return self.pick((top - 1, -top, -2, 100, 0x01020304 % top, 256 % top))

    def shape(self, least: int) -> tuple[str, int]:
        """The type and size of an object with at least that many bytes."""
        shapes = (*PADDED_SHAPES, *_PACKED_SHAPES) if self.chance(0.6, "vectors") else _SHAPES
        fitting = [shape for shape in shapes if shape[1] >= least]
        return self.pick(fitting) if fitting else (f"[{least // 4} x i32]", least)

    def contents(self, type: str) -> str:
        """A constant of the type of a shape, or of a vector of integers."""
        if type.startswith("i"):
            return str(self.number(int(type[1:])))
        if type == "x86_fp80":
            return self.pick(("0xK3FFF8000000000000000", "0xK4000A000000000000000"))
        if self.chance(0.3 if "<" not in type else 0.1):
            return "zeroinitializer"
        if type.startswith("{"):
            return f"{{ i32 {self.number()}, i32 {self.number()} }}"
        count, bits = map(int, re.findall(r"\d+", type))
        return type[0] + ", ".join(f"i{bits} {self.number(bits)}" for _ in range(count)) + type[-1]


@attrs.frozen
class Callee:
    name: str
    signature: Signature
    linkage: str = ""
    attributes: str = ""
    rank: int | None = None  # of a definition: only a call to a higher one is sure to end


class Outline:
    def __init__(self, dice: Dice, library: Library = ()) -> None:
        self.dice, self.library = dice, library
        self.lines: dict[str, str] = {}  # by symbol; printed only for those that are mentioned
        self.helpers: dict[str, str] = {}  # the same, for functions that a statement brought
        self._counts: Counter[str] = Counter()
        self.target = self._target()
        self.addresses: list[Value] = []
        self.table: Value | None = None  # of two function pointers
        self.describes_library = dice.chance(0.5)
        self.recursive = dice.chance(0.8, "recursion")
        self.reenters = self.recursive and dice.chance(0.4)  # the first function is called too
        self.shared = self._signature(shared=True)
        self.functions = [self._function(rank) for rank in range(dice.pick((2, 2, 3, 3, 3, 4)))]
        self.declarations = self._declarations()
        self._export_a_target()
        self.aliases = self._function_aliases()
        self.targets = [
            callee
            for callee in (*self.functions, *self.aliases, *self.declarations)
            if callee.signature is self.shared
        ]
        self._add_variables()

    def declare(self, name: str, result: str, parameters: str, attributes: str = "") -> str:
        self.lines.setdefault(name, f"declare {result} {name}({parameters}) {attributes}".rstrip())
        return name

    def fresh_name(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}"

    def fallback(self) -> Value:
        """Something to point to for a function that must return a pointer and has none."""
        self.lines.setdefault("@fallback", "@fallback = internal global i64 0, align 4")
        return data_pointer("@fallback")

    def padded_constant(self) -> Value:
        name, (type, size) = self.fresh_name("@padded"), self.dice.pick(PADDED_SHAPES)
        self.lines[name] = f"{name} = constant {type} {self.dice.contents(type)}, align 4"
        return attrs.evolve(data_pointer(name, size), writable=False)

    def contract(self, kind: Kind, share: float = 0.35) -> Contract:
        dice = self.dice
        if kind is Kind.COPY:
            return Contract(kind, "byval(i64) align 4", is_binding=True)
        if kind is Kind.UNIQUE:
            return Contract(kind, "noalias")
        if kind is Kind.INT and dice.chance(share / 2, "poison_attributes"):
            below = dice.pick((2, 4, 8))
            return Contract(kind, f"{dice.pick(('noundef ', ''))}range(i32 0, {below})", below)
        if kind in _POISONING_ATTRIBUTES and dice.chance(share * 2, "poison_attributes"):
            return Contract(kind, dice.pick(_POISONING_ATTRIBUTES[kind]))
        if kind in _TRUE_ATTRIBUTES and dice.chance(share, "poison_attributes"):
            return Contract(kind, dice.pick(_TRUE_ATTRIBUTES[kind]))
        return Contract(kind)

    def _target(self) -> str:
        if "targets" not in self.dice.features:
            return ""
        triple = self.dice.pick(tuple(LAYOUTS))
        layout, name = f'target datalayout = "{LAYOUTS[triple]}"', f'target triple = "{triple}"'
        return self.dice.pick((layout, name, name, f"{layout}\n{name}"))

    def _hook(self) -> str:
        attribute = self.dice.pick(_HOOKS)
        name = attribute.split('"')[-2]
        if self.dice.chance(0.5):
            self.declare(f"@{name}", "void", "" if name == "mcount" else "ptr, ptr")
        return attribute

    def _signature(self, shared: bool = False, fuel: bool = True) -> Signature:
        dice = self.dice
        either: list[tuple[Kind, float, str | None]] = [
            (Kind.INT, 5, None),
            (Kind.LOOSE, 2, "undef"),
            (Kind.LOOSE, 1.5, "poison_attributes"),
            (Kind.DATA, 4, None),
            (Kind.VIEW, 1, None),
            (Kind.MAYBE, 3, "null"),
            (Kind.OPAQUE, 0.7, None),
            (Kind.OPAQUE, 1.5, "poison_attributes"),
            (Kind.OWNED, 2, "heap"),
            (Kind.CODE, 0 if shared else 2, "indirect_calls"),
        ]
        parameters = [
            *either,
            (Kind.DATA, 2, None),
            (Kind.UNIQUE, 0.5, None),
            (Kind.LOW, 1, "null"),
            (Kind.COPY, 0 if shared else 4, "byval"),
            (Kind.SLOT, 3, "pointers_in_memory"),
        ]
        kinds = [dice.weighted(parameters) for _ in range(dice.pick((0, 1, 1, 1, 2, 2, 2, 3)))]
        if self.recursive and fuel:
            kinds = [Kind.FUEL, *kinds[:2]]
        result = dice.weighted([*either, (Kind.INT, 4, None), (Kind.PAIR, 4, "aggregates")])
        return Signature(
            tuple(map(self.contract, kinds)), None if dice.chance(0.2) else self.contract(result)
        )

    def _wants_shared(self) -> bool:
        users = ("indirect_calls", "callbacks", "musttail")
        return self.dice.chance(0.5) and not self.dice.features.isdisjoint(users)

    def _only_tail_calls(self) -> bool:
        return self.dice.features.isdisjoint(("indirect_calls", "callbacks"))

    def _function(self, rank: int) -> Callee:
        dice = self.dice
        # The second one is always a target, so that there is a function for any pointer to one.
        needed = rank == 1 and not self._only_tail_calls()
        shared = needed or (
            self._wants_shared() and (rank or self.reenters or self._only_tail_calls())
        )
        signature = self.shared if shared else self._signature()
        linkage = "" if rank == 0 or dice.chance(0.3) else "internal"
        if rank and dice.chance(0.4, "linkages"):
            is_default = dice.chance(0.5, "aliases")  # its alias keeps it, whatever replaces it
            linkage = "weak" if is_default else dice.pick(_LINKAGES)
        attributes = []
        if any(p.kind is Kind.LOW for p in signature.parameters) or dice.chance(0.1, "null"):
            attributes.append("null_pointer_is_valid")
        if dice.chance(0.1):
            attributes.append(dice.pick(("mustprogress", "mustprogress", "noinline")))
        if linkage != "available_externally" and dice.chance(0.5, "hooks"):
            attributes.append(self._hook())
        return Callee(f"@{'fghk'[rank]}", signature, linkage, " ".join(attributes), rank)

    def _export_a_target(self) -> None:
        """If a function pointer may come from outside, there has to be one that others can name."""
        outer = [f.signature for f in (*self.functions, *self.declarations) if not f.linkage]
        if any(c and c.kind is Kind.CODE for s in outer for c in (*s.parameters, s.result)):
            self.functions[1] = attrs.evolve(self.functions[1], linkage="")

    def _declarations(self) -> list[Callee]:
        if self.dice.features.isdisjoint(("declarations", "exceptions")):
            return []
        return [self._declaration(f"@ext{n}") for n in range(self.dice.pick((1, 2, 2)))]

    def _declaration(self, name: str) -> Callee:
        dice = self.dice
        signature = self.shared if self._wants_shared() else self._signature(fuel=False)
        share = dice.pick((0, 0, 0.3, 0.8))
        promises = [promise for promise in _PROMISES if dice.chance(share)]
        if dice.chance(share):
            promises.append(f"memory({dice.pick(_MEMORY)})")
        if "exceptions" not in dice.features and "nounwind" not in promises and dice.chance(0.5):
            promises.append("nounwind")
        parameters = []
        result = signature.result
        may_return = result is not None and not result.attributes
        for each in signature.parameters:
            text = each.as_parameter
            if each.kind.type == "ptr" and each.kind is not Kind.COPY and dice.chance(share + 0.1):
                text += " " + dice.pick(_POINTER_PROMISES)
            elif may_return and result and each.kind is result.kind and dice.chance(0.2):
                text, may_return = text + " returned", False
            parameters.append(text)
        fresh = "noalias " * (may_return and result is not None and result.kind is Kind.OWNED)
        self.declare(name, fresh + signature.as_result, ", ".join(parameters), " ".join(promises))
        return Callee(name, signature)

    def _alias(self, name: str, type: str, target: str) -> str:
        linkage = self.dice.pick(("", "internal ", "internal "))
        if self.dice.chance(0.3, "linkages"):
            linkage = self.dice.pick(("weak ", "weak_odr ", "private "))
        self.lines[name] = f"{name} = {linkage}alias {type}, ptr {target}"
        return name

    def _function_aliases(self) -> list[Callee]:
        aliases = []
        for function in self.functions[1:]:
            if function.linkage != "available_externally" and self.dice.chance(0.6, "aliases"):
                signature = function.signature
                parameters = ", ".join(each.kind.type for each in signature.parameters)
                type = f"{signature.result_type} ({parameters})"
                name = self._alias(f"{function.name}.alias", type, function.name)
                aliases.append(attrs.evolve(function, name=name))
        return aliases

    def _variable(self, name: str, type: str, contents: str, align: int, constant: bool) -> bool:
        """Returns whether it is a definition that an alias may stand for."""
        dice = self.dice
        linkage = dice.pick(("internal ", "internal ", "internal ", ""))
        if dice.chance(0.3, "linkages"):
            linkage = dice.pick((*_LINKAGES, "common", "external")) + " "
        if linkage == "common ":
            linkage, contents = ("weak ", contents) if constant or "ptr" in type else (linkage, "")
        initializer = "" if linkage == "external " else f" {contents or 'zeroinitializer'}"
        outside = "externally_initialized " * (linkage != "common " and dice.chance(0.1))
        keyword = "constant" if constant else "global"
        self.lines[name] = (
            f"{name} = {linkage}{outside}{keyword} {type}{initializer}, align {align}"
        )
        return linkage not in ("external ", "available_externally ", "common ")

    def _add_variables(self) -> None:
        dice = self.dice
        if "globals" not in dice.features:
            return
        for name in ("@a", "@b", "@c")[: dice.pick((1, 2, 2, 3))]:
            first = name == "@a"  # it keeps the DATA contract, so that a slot can start at it
            type, size = dice.shape(8 if first else 4)
            align, constant = dice.pick((4, 4, 8, 16)), not first and dice.chance(0.3)
            contents = "undef" if dice.chance(0.04, "undef") else dice.contents(type)
            is_definition = self._variable(name, type, contents, align, constant)
            address = attrs.evolve(data_pointer(name, size, align), writable=not constant)
            self.addresses.append(address)
            if size > 4 and dice.chance(0.3):
                inner = f"getelementptr inbounds (i8, ptr {name}, i64 4)"
                address = address.moved(inner, 4)
                self.addresses.append(address)
            if is_definition and dice.chance(0.5, "aliases"):
                alias = self._alias(f"{name}.alias", "i32", address.text)
                self.addresses.append(attrs.evolve(address, text=alias))
        if dice.chance(0.9, "pointers_in_memory"):
            self._variable("@slot", "ptr", "@a", 8, constant=False)
            self.addresses.append(Value("@slot", "ptr", Kind.SLOT))
        if dice.chance(0.8, "indirect_calls"):
            entries = [f"ptr {dice.pick(self.targets).name}" for _ in range(2)]
            constant = dice.chance(0.5)
            self._variable("@table", "[2 x ptr]", f"[{', '.join(entries)}]", 8, constant)
            self.table = Value("@table", "ptr", Kind.OPAQUE, writable=not constant)
