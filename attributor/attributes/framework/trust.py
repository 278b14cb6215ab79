"""Which bodies tell what a call of their function does."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.framework.semantics import is_kernel
from attributor.attributes.framework.stated import model
from attributor.engine import Input, Query

HOOKS = tuple(
    f'"instrument-function-{when}"' for when in ("entry", "exit", "entry-inlined", "exit-inlined")
)
_FREEING = frozenset(["free", "realloc"])


def instrumentation_hooks(function: ir.Function) -> list[str]:
    """The names of the functions that a later pass makes it call on entry and on exit."""
    return [name for name in map(function.attributes.get, HOOKS) if name and isinstance(name, str)]


def has_hidden_code(function: ir.Function) -> bool:
    """Whether code that is not in the body runs as the function starts or ends."""
    return function.prologue is not None or any(map(function.has, (*HOOKS, '"fentry-call"')))


@Input
def doubt(q: Query, function: ir.Function) -> str | None:
    """Why a function's body proves nothing about its calls, or None if it can be trusted."""
    program = q.program
    if function.is_declaration:
        return "it is only declared"
    if not program.is_final(function) and not is_kernel(function):
        return f"the linker may pick another body for it ({function.linkage} linkage)"
    if function.has("naked") or has_hidden_code(function):
        return "its code is not all in its body"
    if function.has("presplitcoroutine"):
        return "it is a coroutine that is yet to be split"
    if function.has("nobuiltin"):
        return "a call of it may be treated as the built-in function"
    if not _FREEING.isdisjoint(function.attributes.get("allockind", ())):
        return "a call of it frees, whatever its body does"
    if not program.may_change(function):
        return "it is optnone"
    found = model(q, function)
    return "its call model stands for its body" if found and found.is_opaque else None


def trust(q: Query, function: ir.Function) -> None:
    """Give up unless the body of a function is what its calls run."""
    if reason := doubt(q, function):
        q.give_up(reason, at=function)


@Input
def is_changeable(q: Query, function: ir.Function) -> bool:
    """`Program.may_change`, as an input."""
    return bool(q.program.may_change(function))
