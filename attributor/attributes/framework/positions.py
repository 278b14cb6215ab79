"""Where facts attach. Functions, arguments, calls and other values stand for themselves."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir


class Result(NamedTuple):
    """What a function returns."""

    function: ir.Function

    @property
    def type(self) -> ir.Type:
        return self.function.return_type


class CallArgument(NamedTuple):
    """What one call passes as its argument number `index`."""

    call: ir.Call
    index: int  # type: ignore[assignment]

    @property
    def value(self) -> ir.Value:
        return self.call.operands[self.index]

    @property
    def type(self) -> ir.Type:
        return self.value.type


Position = ir.Value | Result | CallArgument


def function_of(position: object) -> ir.Function | None:
    """The function that a position is, or lies in."""
    if isinstance(position, (ir.Argument, ir.Instruction, Result, ir.Block)):
        return position.function
    if isinstance(position, ir.Function):
        return position
    if isinstance(position, CallArgument):
        return position.call.function
    if isinstance(position, tuple):
        return next(filter(None, map(function_of, position)), None)
    return None


def written(position: Position, *, result: bool = False) -> ir.AttributeSet:
    """The attributes that the IR has at a position. For a call, `result` picks its result's."""
    if isinstance(position, ir.Argument):
        return position.attributes
    if isinstance(position, CallArgument):
        return position.call.argument_attributes[position.index]
    if isinstance(position, ir.Call):
        return position.result_attributes if result else position.attributes
    if isinstance(position, Result):
        return position.function.result_attributes
    if not result and isinstance(position, ir.Function):
        return position.attributes
    return ir.AttributeSet.EMPTY


def brief(thing: object) -> str:
    """A member of a set, as it is shown inside a value."""
    if isinstance(thing, ir.Instruction) and not thing.uses:
        return str(thing).strip()
    return thing.reference if isinstance(thing, ir.Value) else str(thing)


def describe(position: object) -> str:
    """A position or a place, in words."""
    match position:
        case ir.Module():
            return "the module"
        case ir.GlobalValue():
            return position.reference
        case ir.Argument() | ir.Block():
            return f"{position.reference} of {position.function.reference}"
        case ir.Instruction():
            text = str(position).strip().partition(", !")[0].partition("\n")[0]
            place = position.location
            source = f" ({place.file}:{place.line})" if place else ""
            return f"`{text}` in {position.function.reference}{source}"
        case Result():
            return f"the result of {position.function.reference}"
        case CallArgument():
            return f"argument {position.index} of {describe(position.call)}"
        case tuple():
            if hasattr(position, "in_words"):  # it is from a layer that knows no IR
                return str(position.in_words(describe))
            if type(position).__str__ is not tuple.__str__:
                return str(position)
            return " and ".join(describe(part) for part in position if part is not None)
    return brief(position)
