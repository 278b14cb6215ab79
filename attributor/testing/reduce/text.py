"""The reducer's work on printed IR: tidy text, short names, and changes of a function's type."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator

from attributor import ir
from attributor.graphs import closure

from ..strategies.world.outside import has_fixed_meaning

_NAME = r'(?:[-\w.$]+|"[^"]*")'
_DEFINITION = re.compile(rf"(!\d+|\${_NAME}) = |(%{_NAME}) = type ")
_MENTION = re.compile(rf"!\d+|[%$]{_NAME}")
_GROUP = re.compile(r"(?m)^attributes (#\d+) = \{ ?(.*?) ?\}\n?")
_PAD = re.compile(r" (landingpad|catchswitch|cleanuppad|resume) ")


def printed(module: ir.Module) -> str:
    """The module without comments, attribute groups and definitions that nothing uses."""
    text = module.text(reprint=True)
    text = re.sub(r'(?m)^(source_filename = .*|target \w+ = "")\n', "", text)
    if "llvm.dbg.cu" not in module.named_metadata:
        text = re.sub(r"(?m)^ +#dbg_.*\n", "", text)
    text = re.sub(r"(?m) +; (preds = .*|No predecessors!)$", "", text)
    text = re.sub(r"\n {10}(?=to label|cleanup|catch|filter)", " ", text)
    text = re.sub(r"(?ms)^define .*?^\}", _tidy_function, text)
    text = _without_unused_definitions(_with_groups_inline(text))
    text = re.sub(r"\n\n(?=[-\w.$]+:|\n)", "\n", text)
    return text.strip("\n") + "\n"


def _tidy_function(found: re.Match[str]) -> str:
    text = found[0]
    if not re.search(r"%entry(?![-\w.$])", text):
        text = text.replace("{\nentry:\n", "{\n", 1)
    if not _PAD.search(text):
        text = re.sub(rf" personality ptr (?:@{_NAME}|null)", "", text, count=1)
    return text


def _with_groups_inline(text: str) -> str:
    # Only in a group is an alignment spelled with `=`.
    groups = {name: body for name, body in _GROUP.findall(text) if not re.search(r"\w=", body)}
    text = _GROUP.sub(lambda group: "" if group[1] in groups else group[0], text)
    return re.sub(r"(?m)(?<= )#\d+(?=[ ,]|$)", lambda use: groups.get(use[0], use[0]), text)


def _without_unused_definitions(text: str) -> str:
    """The text without the metadata nodes, named types and comdats that nothing leads to."""
    lines = [(line, _DEFINITION.match(line)) for line in text.split("\n")]
    definitions = {found[1] or found[2]: line for line, found in lines if found}

    def mentioned(line: str) -> list[str]:
        names = _MENTION.findall(line)
        if re.search(r" comdat(?!\()", line) and (own := re.search(f"@({_NAME})", line)):
            names.append("$" + own[1])
        return [definitions[name] for name in names if name in definitions]

    used = set(closure((line for line, found in lines if not found), mentioned))
    return "\n".join(line for line, _ in lines if line in used)


def rename_locals(module: ir.Module) -> None:
    """Name every local value, with a number only where one is needed. For `printed` alone."""
    for function in module.functions:
        if function.is_declaration:
            continue
        values: list[ir.Argument | ir.Block | ir.Instruction]
        values = [*function.arguments, *function.blocks, *function.instructions()]
        stems = {value: _stem(value) for value in values if not isinstance(value.type, ir.VoidType)}
        totals, counts = Counter(stems.values()), Counter[str]()
        for value in stems:
            value.name = ""  # or it would be in the way of a new name
        for value, stem in stems.items():
            counts[stem] += 1
            value.name = f"{stem}{counts[stem]}" if totals[stem] > 1 else stem


def _stem(value: ir.Value) -> str:
    if isinstance(value, ir.Block) and value is value.function.entry:
        return "entry"
    if start := re.match("[A-Za-z]+", value.name):
        return start[0]
    if isinstance(value, ir.Block):
        return "block"
    return "p" if isinstance(value.type, ir.PointerType) else "v"


def _direct_calls(function: ir.Function) -> list[ir.Call] | None:
    """Its calls, or None if another use or a `musttail` call keeps its type from changing."""
    calls = ir.direct_calls(function.uses)
    made = [each for each in function.instructions() if isinstance(each, ir.Call)]
    is_tied = any(call.tail == "musttail" for call in (*calls, *made))
    is_special = has_fixed_meaning(function) or "callback" in function.metadata
    return None if len(calls) < len(function.uses) or is_tied or is_special else calls


def _with_lists_changed(text: str, name: str, change: Callable[[list[str]], list[str]]) -> str:
    """Change the parameters or arguments wherever `name(` stands."""
    pieces = text.split(f"{name}(")
    for number, piece in enumerate(pieces[1:], 1):
        items, start, depth = [], 0, 0
        for mark in re.finditer(r"[][(){}<>,]", piece):
            depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
            if depth < 0 or (depth == 0 and mark[0] == ","):
                items.append(piece[start : mark.start()].strip())
                start = mark.end()
            if depth < 0:
                break
        pieces[number] = f"{', '.join(change(items))}){piece[start:]}"
    return f"{name}(".join(pieces)


def without_parameters(text: str, function: ir.Function) -> Iterator[tuple[int, str]]:
    """For each unused parameter, its index and the text without it."""
    if _direct_calls(function) is None:
        return
    for argument in reversed(function.arguments):
        if not argument.uses:

            def drop(items: list[str], index: int = argument.index) -> list[str]:
                return items[:index] + items[index + 1 :]

            yield argument.index, _with_lists_changed(text, function.reference, drop)


def without_result(text: str, function: ir.Function) -> str:
    """The text with the function returning void. Empty if something needs its result."""
    calls, type = _direct_calls(function), function.return_type
    if calls is None or isinstance(type, ir.VoidType) or function.result_attributes:
        return ""
    if any(call.uses or call.result_attributes for call in calls):
        return ""
    stated = [argument.attributes for argument in function.arguments]
    stated += [each for call in calls for each in call.argument_attributes]
    if any("returned" in each for each in stated):
        return ""
    name = re.escape(function.reference)
    text = re.sub(
        rf"(?ms)^define [^@\n]*{name}\(.*?^\}}",
        lambda body: re.sub(r"(?m)^  ret .*", "  ret void", body[0]),
        text,
    )
    text = re.sub(rf"(?m)^  %{_NAME} = (?=[^@\n]*{name}\()", "  ", text)
    return text.replace(f"{type} {function.reference}(", f"void {function.reference}(")
