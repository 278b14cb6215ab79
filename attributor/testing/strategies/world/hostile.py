"""Chooses hostile bodies: they do what a function's attributes allow, and nothing else."""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.graphs import closure
from attributor.interpreter.library.defaults import CORE

from .data import Action, Behaviour, Fresh, Given, Held, Kept, Loaded, Memory, Passed, Turn
from .needs import calls_to
from .outside import has_fixed_meaning, replaceable_functions
from .supply import Supply

_BOTH = ir.READ | ir.WRITE
# Anything may happen in a callback, so a function with one of these makes none.
_NO_CALLBACKS = ("nocallback", "nofree", "nosync", "willreturn")
_NOT_CAPTURABLE = ("byval", "sret", "inalloca", "preallocated")


def behaviours(supply: Supply, callbacks: bool = True) -> tuple[Behaviour, ...]:
    module = supply.module
    personalities = {function.personality for function in module.functions}
    return tuple(
        _Chooser(supply, function, callbacks).behaviour()
        for function in replaceable_functions(module)
        if function not in personalities and supply.may_replace(function)
        if not (supply.closed_world and function.name in CORE)
        if not has_fixed_meaning(function) and (function.is_declaration or supply.chance(0.6))
    )


def _jump_buffers(module: ir.Module) -> list[str]:
    """The buffers given to `setjmp` that other modules can name."""
    setters = [f for f in module.functions if f.has("returns_twice") and "setjmp" in f.name]
    given = (each for f in setters for call in calls_to(f) for each in call.arguments[:1])
    return [f"@{v.name}" for v in given if isinstance(v, ir.GlobalVariable) and not v.is_local]


def _callback_encodings(function: ir.Function) -> list[list[int]]:
    """For each callback: the callee's argument number, then those passed through, or -1."""
    node = function.metadata.get("callback")
    return [
        [each.signed for each in encoding.operands[:-1] if isinstance(each, ir.ConstantInt)]
        for encoding in (node.operands if node else ())
        if isinstance(encoding, ir.MDNode)
    ]


def _sources(value: ir.Value) -> Sequence[ir.Value]:
    is_derived = isinstance(value, ir.Select | ir.Phi | ir.Load | ir.GetElementPtr | ir.Constant)
    return value.operands if is_derived and not isinstance(value, ir.Function) else ()


class _Chooser:
    def __init__(self, supply: Supply, function: ir.Function, callbacks: bool) -> None:
        self.supply, self.function = supply, function
        self.chance, self.choice = supply.chance, supply.random.choice
        self.effects: ir.MemoryEffects = function.attributes.get("memory", ir.MemoryEffects.ALL)
        # Without state of its own it must answer the same question in the same way.
        self.has_state = self.may("inaccessiblemem", _BOTH)
        is_restricted = any(map(function.has, _NO_CALLBACKS))
        self.may_jump = self.effects == ir.MemoryEffects.ALL and not is_restricted
        # A declaration that is `norecurse` may call what does not call it again.
        is_on_no_cycle = function.has("norecurse") and not function.is_declaration
        self.may_call = callbacks and self.may_jump and not is_on_no_cycle
        self.calls = calls_to(function)
        self.encodings = _callback_encodings(function)
        passed_through = {index for encoding in self.encodings for index in encoding}
        self.own = [each for each in function.arguments if each.index not in passed_through]
        self.pointers = [each for each in self.own if isinstance(each.type, ir.PointerType)]

    def may(self, location: str, access: int) -> bool:
        return self.effects.access(location) & access == access

    def may_access(self, argument: ir.Argument, access: int) -> bool:
        forbidden = ["readnone", *["writeonly"] * (access & ir.READ), *["readonly"] * (access > 1)]
        return self.may("argmem", access) and not any(map(argument.has, forbidden))

    def may_capture(self, argument: ir.Argument, by_returning: bool = False) -> bool:
        captures: ir.Captures = argument.attributes.get("captures", ir.Captures.ALL)
        allowed = captures.ret if by_returning else captures.other
        return allowed == ir.Captures.ALL.other and not any(map(argument.has, _NOT_CAPTURABLE))

    def behaviour(self) -> Behaviour:
        turns = self.choice((1, 2, 2, 3)) if self.has_state else 1
        return Behaviour(self.function.name, tuple(self._turn() for _ in range(turns)))

    def _turn(self) -> Turn:
        # The order matters: a pointer is kept last, so no promise about this call covers its uses.
        actions = [*self._observe(), *self._write(), *self._call_back(), *self._free()]
        if self.has_state:
            keepable = [each for each in self.pointers if self.may_capture(each)]
            if keepable and self.chance(0.6):
                actions.append(Action("keep", (Passed(self.choice(keepable).index),)))
            if not self.function.has("nosync") and self.chance(0.25):
                actions.append(Action("synchronize"))
        buffers = _jump_buffers(self.supply.module) if self.may_jump else []
        if buffers and self.chance(0.5):
            actions.append(Action("jump", (self.choice(buffers),)))
        actions += self._ending()
        if isinstance(self.function.return_type, ir.VoidType):
            return Turn(tuple(actions))
        otherwise = self._any_result()
        return Turn(tuple(actions), self._result(otherwise), otherwise, returns_value=True)

    def _places(self, access: int) -> list[Given]:
        """The pointers through which it may make that access."""
        places: list[Given] = [Passed(a.index) for a in self.pointers if self.may_access(a, access)]
        places *= 2
        if self.may("other", access):
            variables = [v for v in self.supply.variables if access == ir.READ or not v.is_constant]
            places += [f"@{variable.name}" for variable in variables]
            places += [Kept()] * (2 * self.has_state)
            places += [Held(Passed(a.index)) for a in self.pointers if self.may_access(a, ir.READ)]
            if self.may("other", ir.READ):
                places += [Held(f"@{v.name}") for v in variables if v.value_type.holds_pointer]
        return places

    def _observe(self) -> list[Action]:
        if not self.may("inaccessiblemem", ir.WRITE):
            return []
        places = self._places(ir.READ)
        reads = dict.fromkeys(self.choice(places) for _ in range(2) if places and self.chance(0.6))
        # What a broker passes through it may not look at.
        log = [Action("log")] if not self.encodings else []
        return log + [Action("read", (place,)) for place in reads]

    def _write(self) -> list[Action]:
        places, actions = self._places(ir.WRITE), []
        for _ in range(self.choice((0, 1, 2, 3)) if places else 0):
            place = self.choice(places)
            actions.append(Action("write", (place, self.choice((0, 0, 4)), self.supply.number())))
            if self.chance(0.3):  # takes effect instead if the place holds a pointer
                leaks = [Passed(a.index) for a in self.pointers if self._is_unrestricted(a)]
                other = Memory(f"{self.function.name}.own", self.supply.numbers()[:1])
                actions.append(Action("write", (place, 0, self.choice([*leaks, other]))))
        return actions

    def _free(self) -> list[Action]:
        if self.function.has("nofree") or not self.has_state or not self.chance(0.15):
            return []
        places: list[Given] = [Kept()] if self.may("other", _BOTH) else []
        places += [
            Passed(each.index)
            for each in self.pointers
            if self.may_access(each, _BOTH) and not each.has("nofree")
        ]
        return [Action("free", (self.choice(places),))] if places else []

    def _is_unrestricted(self, argument: ir.Argument) -> bool:
        if not isinstance(argument.type, ir.PointerType):
            return True
        free = self.may_access(argument, _BOTH) and not argument.has("nofree")
        return free and self.may_capture(argument)

    def _call_back(self) -> list[Action]:
        if not self.may_call:
            return []
        calls = [self._callback(callee, passed) for callee, *passed in self.encodings]
        calls += [self._callback(each.index, None) for each in self.pointers]
        calls = [call for call in calls if call and self.chance(0.85)]
        callees, share = [f for f in self.supply.functions if not self.supply.starts_once(f)], 0.2
        if self.function.has("norecurse"):  # which does not keep its callers from recursing
            callees, share = [c.function for c in self.calls if c.function in callees], 0.7
        if callees and self.chance(share):
            callee = self.choice(callees)
            calls.append((f"@{callee.name}", *self.supply.arguments(callee)))
        verb = "call and catch" if self.function.has("nounwind") or self.chance(0.2) else "call"
        return [Action(verb, call) for call in calls]

    def _callback(self, index: int, passed: list[int] | None) -> tuple[Given, ...]:
        """A call through an argument, if some caller passes a function there."""
        sources = closure((call.arguments[index] for call in self.calls), _sources)
        callees = [each for each in sources if isinstance(each, ir.Function)]
        if not callees:
            return ()
        callee = self.choice(callees)
        arguments = list(self.supply.arguments(callee))
        following = self.function.arguments[index + 1 :]
        if passed is None:
            passed = [
                own.index if own.type is theirs.type and self._is_unrestricted(own) else -1
                for own, theirs in zip(following, callee.arguments, strict=False)
            ]
            passed = [each if each in (a.index for a in self.own) else -1 for each in passed]
            passed = [each if self.chance(0.8) else -1 for each in passed]
        for position, source in enumerate(passed[: len(arguments)]):
            if source >= 0:
                arguments[position] = Passed(source)
        return Passed(index), *arguments

    def _ending(self) -> list[Action]:
        has = self.function.has
        endings = [("throw", 0.2)] * (not has("nounwind"))
        if not has("willreturn"):
            endings += [("exit", 0.025)] * self.may("inaccessiblemem", ir.WRITE)
            endings += [("hang", 0.025)] * (not has("mustprogress"))
        if has("noreturn") and endings:
            return [Action(self.choice(endings)[0])]
        if not any(isinstance(call, ir.Invoke) for call in self.calls):
            endings = [(verb, min(share, 0.06)) for verb, share in endings]
        return [Action(verb) for verb, share in endings if self.chance(share)][:1]

    def _any_result(self) -> Given:
        type, stated = self.function.return_type, self.function.result_attributes
        value = self.supply.value(type, stated, self.calls)
        if isinstance(type, ir.PointerType):
            needs = self.supply.needs(self.calls)
            is_new = "noalias" in stated or needs.freed or self.chance(0.2)
            if is_new and self.has_state and isinstance(value, Memory):
                return Fresh(value)
            if "noalias" in stated:
                return None
        return value

    def _result(self, otherwise: Given) -> Given:
        type, stated = self.function.return_type, self.function.result_attributes
        for argument in self.function.arguments:
            if argument.has("returned"):
                return Passed(argument.index)
        if stated or self.chance(0.5):
            return otherwise
        results: list[Given] = [Passed(each.index) for each in self.own if each.type is type]
        if isinstance(type, ir.PointerType):
            needs = self.supply.needs(self.calls)
            if needs.freed or needs.called_as:
                return otherwise
            results = [Passed(a.index) for a in self.pointers if self.may_capture(a, True)]
            results = [each for each in results if self.function.arguments[each.index].type is type]
            results += [Kept()] * self.has_state
        elif type is ir.IntType(32):
            results += map(Loaded, self._places(ir.READ))
        return self.choice(results) if results else otherwise
