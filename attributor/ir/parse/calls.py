"""The grammar of operands and of calls."""

from __future__ import annotations

from typing import Any

from attributor.ir.model.attributes import NO_ATTRIBUTES, AttributeSet
from attributor.ir.model.calls import Call, CallBr, Invoke
from attributor.ir.model.constants import InlineAsm
from attributor.ir.model.function import Block, Function
from attributor.ir.model.instruction import NO_FLAGS, Instruction
from attributor.ir.model.names import canonical, name_of
from attributor.ir.model.types import LABEL, METADATA, PTR, VOID, FunctionType, PointerType, Type
from attributor.ir.model.values import Value
from attributor.ir.parse.attributes import AttributeParser
from attributor.ir.parse.constants import FAST_MATH, words

_ASM_OPTIONS = words("sideeffect alignstack inteldialect unwind")


class CallParser(AttributeParser):
    """`BodyParser` adds the local names."""

    values: dict[str, Value]
    after_call: frozenset[str]  # the words that end the attributes of a call

    def unknown_value(self, type: Type) -> Value:
        raise NotImplementedError

    def value(self, type: Type) -> Value:
        token = self.tokens[self.at]
        found = self.values.get(token) or self.reader.constants.get((type, token))
        if found is None or found.type is not type:
            return self.unknown_value(type)
        self.at += 1
        return found

    def typed_value(self) -> Value:
        # Most operands are a type and a value that were both seen before: take those in one step.
        tokens, at = self.tokens, self.at + 1
        type = self.types.get(tokens[at - 1])
        if type is PTR and tokens[at] == "addrspace":
            type = self.types.get("".join(tokens[at : at + 4]))
            at += 4
        if type is not None:
            found = self.values.get(tokens[at]) or self.reader.constants.get((type, tokens[at]))
            if found is not None and found.type is type:
                self.at = at + 1
                return found
            if tokens[at][:1] in "%@0123456789" and type is not VOID:
                self.at = at
                return self.unknown_value(type)
        return self.value(self.first_class_type())

    def next_operand(self) -> Value:
        if self.tokens[self.at] != ",":
            raise self.expected("','")
        self.at += 1
        return self.typed_value()

    def label(self) -> Block:
        self.expect("label")
        return self.value(LABEL)  # type: ignore[return-value]

    def labels(self) -> list[Block]:
        self.expect("[")
        return [self.label() for _ in self.items("]")]

    def call(self, opcode: str) -> Instruction:
        tokens, reader = self.tokens, self.reader
        tail = None
        if opcode[-1] == "l" and opcode != "call":
            tail, opcode = opcode, "call"
            self.expect("call")
        flags, convention, result_attributes = NO_FLAGS, "ccc", NO_ATTRIBUTES
        space = self.module.data_layout.program_address_space
        if tokens[self.at] not in self.types:
            flags = self.flags(FAST_MATH) if opcode == "call" else NO_FLAGS
            convention = self.calling_convention()
            result_attributes = self.value_attributes()
            space = self.address_space(space)
        type_at, type = self.at, self.type()
        if type is LABEL or type is METADATA:
            raise self.error(f"a function cannot return {type}", type_at)
        callee_token = tokens[self.at]
        callee: Value | None = reader.symbols.get(callee_token)
        if isinstance(callee, Function) and callee.type.address_space == space:
            self.at += 1
        else:
            callee = self._callee(space)

        arguments, argument_attributes, starts = self._passed(tail)
        if isinstance(type, FunctionType):
            self._check_arguments(type, arguments, starts)
        else:
            type = _signature(callee, type, arguments)
        if callee is None:
            callee = reader.implicit_intrinsic(name_of(callee_token), type, space)
        attributes = NO_ATTRIBUTES
        if tokens[self.at] not in self.after_call:
            attributes = self.function_attributes(self.after_call, one_line=True)
        bundles = self._bundles() if tokens[self.at] == "[" else ()
        if opcode == "call":
            return Call(
                callee,
                arguments,
                function_type=type,
                attributes=attributes,
                result_attributes=result_attributes,
                argument_attributes=argument_attributes,
                bundles=bundles,
                calling_convention=convention,
                tail=tail,
                flags=flags,
            )
        options: dict[str, Any] = {
            "function_type": type,
            "attributes": attributes,
            "result_attributes": result_attributes,
            "argument_attributes": argument_attributes,
            "bundles": bundles,
            "calling_convention": convention,
        }
        self.expect("to")
        first = self.label()
        if opcode == "callbr":
            return CallBr(callee, arguments, first, self.labels(), **options)
        self.expect("unwind")
        return Invoke(callee, arguments, first, self.label(), **options)

    def _passed(self, tail: str | None) -> tuple[list[Value], list[AttributeSet], list[int]]:
        """The values, their attributes, and the token at which each starts."""
        tokens, at = self.tokens, self.at
        if tokens[at] != "(":
            raise self.expected("'('")
        self.at = at = at + 1
        values, attributes, starts = [], [], []
        has_more = tokens[at] != ")"
        while has_more:
            type, value = self.types.get(tokens[at]), self.values.get(tokens[at + 1])
            if value is not None and value.type is type:
                values.append(value)
                attributes.append(NO_ATTRIBUTES)
                starts.append(at)
                self.at = at + 2
            elif not (tail == "musttail" and self.accept("...")):
                type = self.first_class_type()
                attributes.append(self.value_attributes())
                values.append(self.value(type))
                starts.append(at)
            if has_more := tokens[self.at] == ",":
                self.at = at = self.at + 1
        if tokens[self.at] != ")":
            raise self.expected("',' or ')'")
        self.at += 1
        return values, attributes, starts

    def _callee(self, address_space: int) -> Value | None:
        """None for an intrinsic that is not declared: its type comes from the arguments."""
        token = self.peek()
        if token.startswith(("@llvm.", '@"llvm.')) and canonical(token) not in self.reader.symbols:
            self.at += 1
            return None
        if not self.accept("asm"):
            return self.value(PointerType(address_space))
        options = self.flags(_ASM_OPTIONS)
        text = self.string()
        self.expect(",")
        return InlineAsm(
            text,
            self.string(),
            side_effects="sideeffect" in options,
            can_unwind="unwind" in options,
            align_stack="alignstack" in options,
            intel_syntax="inteldialect" in options,
        )

    def _check_arguments(self, type: FunctionType, values: list[Value], starts: list[int]) -> None:
        wanted = len(type.parameters)
        if len(values) < wanted or (len(values) > wanted and not type.variadic):
            cause = f"a function of type {type} cannot take {len(values)} arguments"
            raise self.error(cause, self.at - 1)
        for parameter, value, at in zip(type.parameters, values, starts, strict=False):
            if value.type is not parameter:
                raise self.error(f"expected an argument of type {parameter}", at)

    def _bundles(self) -> list[tuple[str, list[Value]]]:
        self.at += 1
        return [self._bundle() for _ in self.items("]")]

    def _bundle(self) -> tuple[str, list[Value]]:
        tag = self.string()
        self.expect("(")
        return tag, [self.typed_value() for _ in self.items(")")]


def _signature(callee: Value | None, result: Type, arguments: list[Value]) -> FunctionType:
    """The type of a call that states only its result. Most often it is the callee's own."""
    parameters = tuple([argument.type for argument in arguments]) if arguments else ()
    if isinstance(callee, Function):
        own = callee.function_type
        if own.result is result and own.parameters == parameters and not own.variadic:
            return own
    return FunctionType(result, parameters)
