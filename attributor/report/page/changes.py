"""What passes do to a copy of the module: a diff for each function, and their remarks."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any

from attributor._printable import printable
from attributor.errors import AttributorError
from attributor.ir import Module
from attributor.passes import PipelineError, Report
from attributor.report.names import demangled, function_name, readable
from attributor.report.page.listing import Listing, copy_of, shown, size_of
from attributor.report.page.tables import NONE
from attributor.rewrites import Remark

_CONTEXT = 3

_Row = tuple[int, int, str]
"""The old line number, the new one, and the text. The side that lacks the line has 0."""


def changes_of(
    module: Module, old: Listing, pipeline: str, run: Callable[[Module, str], Report]
) -> tuple[dict[str, Any], list[str]]:
    """What the pipeline does to a copy of the module, and its warnings."""
    changes: dict[str, Any] = {"pipeline": printable(pipeline), "sections": [], "remarks": []}
    if not pipeline:
        return changes, []
    copy = copy_of(module)
    try:
        report = run(copy, pipeline)
    except PipelineError:
        raise
    except AttributorError as refusal:  # the facts may be just what explains it
        told = "\n".join([str(refusal), *getattr(refusal, "__notes__", ())]).split("\n")
        changes["error"] = list(map(printable, told))
        cause = getattr(refusal, "cause", str(refusal)).partition("\n")[0]
        report = Report([], [f"the diff stops at a pass that refuses the module: {cause}"])
    try:
        new = Listing(copy_of(copy))
    except AttributorError:
        if "error" in changes:  # a faulty pass left no module to compare
            return changes, report.warnings
        raise
    changes["remarks"] = [_remark(module, each) for each in report.remarks]
    remarked = {each["line"] for each in changes["remarks"]} - {0}
    changes["sections"] = list(_sections(old, new, remarked))
    changes["groups"] = new.attribute_groups()
    return changes, report.warnings


def _remark(module: Module, remark: Remark) -> dict[str, Any]:
    symbol = module.symbol(remark.function)
    return {
        "kind": remark.kind,
        "pass": printable(remark.pass_name),
        "function": printable(demangled(remark.function)),
        "message": readable(remark.message),
        "line": remark.ir_line or (symbol and symbol.ir_line) or 0,
    }


def _sections(old: Listing, new: Listing, remarked: Container[int]) -> Iterator[dict[str, Any]]:
    """The hunks of each function that differs or has a remark, and last those of the rest."""
    old_by_name, new_by_name = ({f.reference: f for f in each.spans} for each in (old, new))
    index_of = {function: index for index, function in enumerate(old.spans)}
    for reference, function in (new_by_name | old_by_name).items():
        rewritten = new_by_name.get(reference)
        before = list(old.spans.get(function, ()))
        after = list(new.spans[rewritten]) if rewritten else []
        if hunks := _hunks(list(_rows(old, before, new, after)), remarked):
            yield {
                "name": function_name(function),
                "function": index_of.get(function, NONE),
                "status": "added" if not before else _status(hunks) if after else "removed",
                "size": size_of(rewritten) if rewritten else 0,
                "hunks": hunks,
            }
    if hunks := _hunks(list(_rows(old, old.rest, new, new.rest)), remarked):
        yield {
            "name": "(module)",
            "function": len(index_of),
            "status": _status(hunks),
            "hunks": hunks,
        }


def _status(hunks: list[list[_Row]]) -> str:
    return "unchanged" if all(old and new for hunk in hunks for old, new, _ in hunk) else "changed"


def _rows(old: Listing, before: list[int], new: Listing, after: list[int]) -> Iterator[_Row]:
    a, b = [old.lines[n] for n in before], [new.lines[n] for n in after]
    if a == b:
        yield from zip(before, after, a, strict=True)
        return
    for tag, a_start, a_end, b_start, b_end in SequenceMatcher(None, a, b).get_opcodes():
        in_a, in_b = range(a_start, a_end), range(b_start, b_end)
        if tag == "equal":
            yield from ((before[i], after[j], a[i]) for i, j in zip(in_a, in_b, strict=True))
        else:
            yield from ((before[i], 0, a[i]) for i in in_a)
            yield from ((0, after[j], b[j]) for j in in_b)


def _hunks(rows: list[_Row], remarked: Container[int]) -> list[list[_Row]]:
    """The rows that differ or have a remark, with those around them."""
    notable = (n for n, (old, new, _) in enumerate(rows) if not (old and new) or old in remarked)
    kept = {near for n in notable for near in range(n - _CONTEXT, n + _CONTEXT + 1)}
    runs = groupby(enumerate(rows), lambda each: each[0] in kept)
    return [[(old, new, shown(text)) for _, (old, new, text) in run] for keep, run in runs if keep]
