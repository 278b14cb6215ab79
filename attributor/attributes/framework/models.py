"""Call models: what a function does, said from outside the module."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attributor import ir
from attributor._arguments import each_of, expect
from attributor.attributes.framework.flows import Flow, checked_flows
from attributor.errors import AttributorError


class Callback(NamedTuple):
    """A function calls its operand number `callee`.

    `arguments` has, for each parameter of that callee, the operand passed to it, or None for an
    unknown value. With `variadic`, the function's own variable arguments follow.
    """

    callee: int
    arguments: Sequence[int | None] = ()
    variadic: bool = False


class CallModel:
    """What the function of a name does, as an IR declaration with attributes.

        CallModel('noalias noundef ptr @grab(i64) allockind("alloc,uninitialized") allocsize(0)')

    It applies to a function of that name whose parameters are of the same kinds; widths and
    address spaces may differ. An intrinsic is named without its type suffixes. With `callbacks`,
    the attributes describe the function apart from those calls, which end before it returns.
    With those, or with `opaque`, the model stands for the function's body, which is not read.

    `flows` tells `points_to` all that a call does with pointers, as in `[Returns(Within(0))]`.
    Without it, every pointer that is passed to a function with no trusted body escapes.
    """

    def __init__(
        self,
        declaration: str,
        callbacks: Iterable[Callback] = (),
        *,
        opaque: bool = False,
        flows: Iterable[Flow] | None = None,
    ) -> None:
        expect(declaration, str, "a call model's declaration", ", as in 'void @f(ptr) nounwind'")
        # Renamed for the reader, which knows the real signatures of some intrinsics.
        text = "declare " + declaration.removeprefix("declare ").replace("@llvm.", "@_llvm.", 1)
        try:
            (declared,) = ir.parse_module(text, "call model").functions
        except (ir.IRError, ValueError) as error:
            raise AttributorError(f"a call model is one declaration: {error}") from None
        self.name = declared.name[1:] if "@llvm." in declaration else declared.name
        self.callbacks = each_of(callbacks, Callback, "the callbacks")
        self.is_opaque = opaque or bool(self.callbacks)
        self._declared = declared
        self.flows = None if flows is None else checked_flows(flows, self.name, declared)
        for callback in self.callbacks:
            expect(callback.callee, int, "a callback's callee", "; it is the number of an operand")
            expect(callback.arguments, Sequence, "a callback's arguments")
            for index in (callback.callee, *callback.arguments):
                if index is not None and index not in range(len(declared.arguments)):
                    message = f"the call model of @{self.name} has no operand {index!r}"
                    raise AttributorError(message)

    def __repr__(self) -> str:
        return f"<CallModel @{self.name}>"

    def _fits(self, function: ir.Function) -> bool:
        ours, theirs = self._declared.function_type, function.function_type
        if function.is_intrinsic:  # overloaded
            return True
        return list(map(type, ours.contained)) == list(map(type, theirs.contained))

    @property
    def _attributes(self) -> ir.AttributeSet:
        return self._declared.attributes

    @property
    def _result(self) -> ir.AttributeSet:
        return self._declared.result_attributes

    def _argument(self, index: int) -> ir.AttributeSet:
        arguments = self._declared.arguments
        return arguments[index].attributes if index < len(arguments) else ir.AttributeSet.EMPTY
