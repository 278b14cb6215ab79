"""All that the attributes of a call site and of its callee say, and the checks at both ends."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from attributor import ir

from ..errors import Undefined, Unsupported
from ..values import Pointer, Tag, Value, identical, is_well_defined, scalars, show, start_of
from .promises import Check, Promises
from .record import Activation
from .rules import AliasRule, ArgumentRule, CaptureRule, EffectRule, KeptAlive, PointerRule

if TYPE_CHECKING:
    from ..machine.executor import Frame

_EMPTY = ir.AttributeSet.EMPTY
_DEAD = ("dead_on_unwind", "dead_on_return")
_ACCESS_RULES = frozenset(["readnone", "readonly", "writeonly", "nofree", "initializes", *_DEAD])
_POINTER_RULES = (*_ACCESS_RULES, "noalias", "captures")
_DEREFERENCEABLE = ("dereferenceable", "dereferenceable_or_null")


class _Parameter(NamedTuple):
    type: ir.Type
    checks: Sequence[Check]
    attributes: ir.AttributeSet
    restricts_access: bool
    captures: ir.Captures | None
    copied: ir.Type | None
    has_rules: bool = False  # that go with the pointer, and so need a pointer of its own


class Contract:
    def __init__(self, promises: Promises, callee: ir.Function, call: ir.Call | None) -> None:
        core = self._core = promises.core
        self._memory, self._promises, self._callee = promises.memory, promises, callee
        at_site = call.attributes if call else _EMPTY
        # The declaration of a memory intrinsic holds only for its calls that are not volatile.
        own = callee.attributes
        if callee.is_intrinsic:
            own = own.without("memory", "nosync")
        self.attributes = own | at_site
        self._caller = call.function if call else callee
        effects = own.get("memory", ir.MemoryEffects.ALL)
        effects &= at_site.get("memory", ir.MemoryEffects.ALL)
        self._effects = None if effects == ir.MemoryEffects.ALL else effects
        self._is_nofree, self._is_nosync = "nofree" in self.attributes, "nosync" in self.attributes
        self._needs_tags = core.wants_record or self._effects is not None
        if call is not None:
            _check_signature(call, callee)
        given = call.arguments if call else callee.arguments
        self._parameters = [
            self._parameter(index, value.type, call.argument_attributes[index] if call else _EMPTY)
            for index, value in enumerate(given)
        ]
        self._copied = [(i, p, p.copied) for i, p in enumerate(self._parameters) if p.copied]
        self.is_norecurse = callee.has("norecurse")
        results = [callee.result_attributes, call.result_attributes if call else _EMPTY]
        self._result_checks, self._received_checks = (
            promises.of_attributes(
                [(attributes, holder)],
                callee.return_type,
                lambda: f"the result of {callee.reference}",
            )
            for attributes, holder in zip(results, (callee, self._caller), strict=True)
        )
        self._returned = [i for i, p in enumerate(self._parameters) if "returned" in p.attributes]
        self.has_noalias_result = any("noalias" in attributes for attributes in results)
        self._lets_out = any(parameter.captures is not None for parameter in self._parameters)
        self.restricts_result = bool(
            any(results) or self._returned or "noreturn" in self.attributes or self._lets_out
        )

    def _subject(self, index: int) -> str:
        return f"argument {index} of {self._callee.reference}"

    def _parameter(self, index: int, type: ir.Type, at_site: ir.AttributeSet) -> _Parameter:
        callee = self._callee
        own = callee.arguments[index].attributes if index < len(callee.arguments) else _EMPTY
        if not own and not at_site:
            return _Parameter(type, (), _EMPTY, False, None, None)
        if callee.is_intrinsic:  # memcpy's `noalias`, for one, allows equal pointers
            own = own.without(*_POINTER_RULES)
        copied = own.get("byval") or at_site.get("byval")
        if copied:  # the site speaks of the original, which is only read
            at_site = at_site.without(*_POINTER_RULES)
        both = own | at_site
        if "inalloca" in both or "preallocated" in both:
            raise Unsupported("an inalloca or preallocated argument")
        captures = own.get("captures", ir.Captures.ALL) & at_site.get("captures", ir.Captures.ALL)
        ruling = (*_POINTER_RULES, "writable", *_DEREFERENCEABLE * self._core.is_strict)
        stated = [(own, callee), (at_site, self._caller)]
        return _Parameter(
            type,
            self._promises.of_attributes(stated, type, partial(self._subject, index)),
            both,
            not _ACCESS_RULES.isdisjoint(both),
            None if captures == ir.Captures.ALL else captures,
            copied,
            any(name in both for name in ruling),
        )

    def may_write(self, location: str) -> bool:
        return self._effects is None or bool(self._effects.access(location) & ir.WRITE)

    @property
    def only_limits_effects(self) -> bool:
        """Whether a call that does nothing which a run watches, and returns, always keeps it."""
        return "noreturn" not in self.attributes and not any(
            each.checks or each.restricts_access or each.copied for each in self._parameters
        )

    def copy_by_value(self, passed: Sequence[Value]) -> list[Value]:
        """The arguments, with a copy for each `byval` one. The caller makes those."""
        values = list(passed)
        for index, parameter, type in self._copied:
            layout, original = self._core.layout, values[index]
            for check in parameter.checks:
                original = check(original)
            size = layout.alloc_size(type) or 0
            cells = self._memory.read(original, size) if size else []
            align = parameter.attributes.get("align") or layout.abi_align(type)
            assert isinstance(parameter.type, ir.PointerType)
            copy = self._memory.allocate("stack", size, align, parameter.type.address_space)
            values[index], copy.cells[:] = start_of(copy), cells
            if self._core.is_recording:
                self._core.thread.pointer_stores.append((copy, 0, size))
        return values

    def begin(self, frame: Frame, values: list[Value]) -> None:
        """Turn `values` into what the callee gets, and put the promises in force."""
        core, activation = self._core, frame.activation
        activation.arguments = values
        if core.wants_record:
            activation.dereferenceable = [
                self._memory.extent(value, parameter.type)
                for value, parameter in zip(values, self._parameters, strict=False)
            ]
        for index, parameter in enumerate(self._parameters):
            value = values[index]
            if parameter.copied is not None:
                value.object.owner = activation
                frame.stack.append(value.object)
            for check in parameter.checks:
                value = check(value)
            if type(value) is Pointer:
                if self._needs_tags or parameter.has_rules:
                    value = self._restrict(frame, index, value)
            elif type(value) is tuple and self._needs_tags:
                value = _map_pointers(partial(_tagged, activation, index), value)
            values[index] = value
        thread = core.thread
        if self._effects is not None:
            thread.effect_rules.append(EffectRule(activation, self._effects))
        if self._is_nofree:
            thread.nofree.append(activation)
        if self._is_nosync:
            thread.nosync.append(activation)

    def _restrict(self, frame: Frame, index: int, pointer: Pointer) -> Pointer:
        parameter, activation = self._parameters[index], frame.activation
        attributes, target = parameter.attributes, pointer.object
        rules: list[PointerRule] = [rule for rule in pointer._rules if not rule.is_spent]
        if "writable" in attributes and target is not None and target.is_constant:
            raise Undefined("writable", f"{self._subject(index)} points to the constant {target}")
        ending: list[ArgumentRule | AliasRule] = []
        is_strict = self._core.is_strict and not activation.is_external
        if is_strict and target is not None and index < len(self._callee.arguments):
            for name in filter(self._callee.arguments[index].has, _DEREFERENCEABLE):
                frame.rules.append(KeptAlive(target, name, self._subject(index)))
        if parameter.restricts_access:
            ending.append(ArgumentRule(activation, index, attributes, pointer))
        if "noalias" in attributes and target is not None:
            ending.append(AliasRule(target, self._subject(index), activation.thread, is_strict))
        frame.rules += ending
        rules += ending
        if parameter.captures is not None:
            rules.append(CaptureRule(activation, index, parameter.captures.other))
        outer = pointer._tag
        while outer and outer.activation.ended:
            outer = outer.outer  # or `p = f(p)` in a loop would build an ever longer chain
        return Pointer(target, pointer.address, Tag(activation, index, outer), tuple(rules))

    def check_result(self, activation: Activation, value: Value) -> Value:
        if "noreturn" in self.attributes:
            raise Undefined("noreturn", f"{self._callee.reference} returns")
        for index in self._returned:
            argument = activation.arguments[index]
            if is_well_defined((argument, value)) and not _same_bits(argument, value):
                raise Undefined(
                    "returned",
                    f"{self._subject(index)} is {show(argument)}, but the result is {show(value)}",
                )
        for check in self._result_checks:
            value = check(value)
        return _map_pointers(partial(self._let_out, activation), value) if self._lets_out else value

    def check_received(self, value: Value) -> Value:
        """Apply the call site's attributes, last: poison that they make is not the callee's."""
        for check in self._received_checks:
            value = check(value)
        return value

    def _let_out(self, activation: Activation, value: Pointer) -> Pointer:
        """A pointer in the result, put under the `ret` part of `captures`."""
        rules = []
        for rule in value._rules:
            if isinstance(rule, CaptureRule) and rule.activation is activation:
                captures = self._parameters[rule.index].captures or ir.Captures.ALL
                if captures.ret | captures.other == ir.Captures.ALL.ret:
                    continue
                rule = CaptureRule(activation, rule.index, captures.ret | captures.other)
            rules.append(rule)
        return Pointer(value.object, value.address, value._tag, tuple(rules))

    def claim_result(self, activation: Activation, value: Value) -> Value:
        """Make a `noalias` result the only way to its memory from now on."""
        if type(value) is not Pointer or value.object is None:
            return value
        subject = f"the result of {self._callee.reference}"
        if value.dereferenceable and value in activation.passed:
            raise Undefined("noalias", f"{subject} is {value}, which the caller passed in")
        variable = value.object.origin
        if self._core.is_strict and isinstance(variable, ir.GlobalVariable):
            if not variable.is_local:  # LLVM drops the stores to a block that is not used again
                raise Undefined("noalias", f"{subject} is {value}, which other modules can read")
        rule = AliasRule(value.object, subject, None)
        rule.since = activation.serial
        return Pointer(value.object, value.address, value._tag, (*value._rules, rule))

    def keep_result_alive(self, caller: Frame, value: Value) -> None:
        """Forbid freeing a `dereferenceable` result: LLVM may load it anywhere in the caller."""
        if type(value) is Pointer and value.object is not None:
            subject = f"the result of {self._callee.reference}"
            stated = (name for name in _DEREFERENCEABLE if name in self._callee.result_attributes)
            caller.rules += [KeptAlive(value.object, name, subject) for name in stated]

    def end(self, frame: Frame, how: str) -> None:
        thread = self._core.thread
        if how == "unwound" and "nounwind" in self.attributes:
            raise Undefined("nounwind", f"{self._callee.reference} unwinds")
        if how == "jumped" and "willreturn" in self.attributes:
            raise Undefined("willreturn", f"a longjmp leaves {self._callee.reference}")
        if how == "jumped" and "nocallback" in self.attributes and self._callee.is_declaration:
            raise Undefined("nocallback", f"a longjmp leaves {self._callee.reference}")
        for rule in frame.rules:
            rule.end(how)
        if self._effects is not None:
            thread.effect_rules.pop()
        if self._is_nofree:
            thread.nofree.pop()
        if self._is_nosync:
            thread.nosync.pop()


def _map_pointers(change: Callable[[Pointer], Pointer], value: Value) -> Value:
    if type(value) is tuple:
        return tuple([_map_pointers(change, member) for member in value])
    return change(value) if type(value) is Pointer else value


def _tagged(activation: Activation, index: int, value: Pointer) -> Pointer:
    return Pointer(value.object, value.address, Tag(activation, index, value._tag), value._rules)


def _same_bits(argument: Value, result: Value) -> bool:
    """Whether the two agree. `returned` allows a bitcast, and such a pair is not compared."""
    left, right = list(scalars(argument)), list(scalars(result))
    if len(left) != len(right) or isinstance(left[0], float) != isinstance(right[0], float):
        return True
    if left and type(left[0]) is Pointer:
        return [p.address for p in left] == [p.address for p in right]
    return identical(argument, result)


def _check_signature(call: ir.Call, callee: ir.Function) -> None:
    if call.calling_convention != callee.calling_convention:
        raise Undefined(
            "calling-convention",
            f"{callee.reference} is {callee.calling_convention}, not {call.calling_convention}",
        )
    type = callee.function_type
    if call.function_type is type:
        return
    given = tuple(argument.type for argument in call.arguments)
    fixed = given[: len(type.parameters)] if type.variadic else given
    if fixed != type.parameters or call.type is not type.result:
        raise Undefined(
            "call-type", f"{callee.reference} has type {type}, not {call.function_type}"
        )
