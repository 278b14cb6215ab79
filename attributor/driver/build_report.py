"""The folder of `--report`: a JSON file for each module and stage, so that no two writers meet."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from attributor._output import failing_to, write_atomically
from attributor._printable import printable
from attributor.errors import AttributorError

if TYPE_CHECKING:
    from attributor.dataflow import Finding
    from attributor.ir import Module, SourceLocation
    from attributor.rewrites import Remark

_FORMAT_VERSION = 1
_SUFFIX = ".report.json"
_SHOWN = 10  # rows in a table of the summary


class Entry(NamedTuple):
    """What happened to one module at one stage. docs/how-to/use-in-a-build.md has the fields."""

    directory: str
    subject: str
    output: str
    stage: str
    processor: str
    passes: str
    seconds: dict[str, float]
    remarks: list[dict[str, Any]]
    findings: list[dict[str, Any]]


def remark_fields(remark: Remark) -> dict[str, Any]:
    fields = {"kind": remark.kind, "pass": remark.pass_name, "name": remark.name}
    place = _place_fields(remark.location)
    return {**fields, "function": remark.function, "message": remark.message, **place}


def finding_fields(module: Module, findings: Iterable[Finding]) -> list[dict[str, Any]]:
    from attributor.report.diagnostics import format_findings, in_order, location_of

    return [
        {
            "rule": each.rule,
            "message": each.message,
            **_place_fields(location_of(module, each.at)),
            "text": format_findings(module, [each]),
        }
        for each in in_order(module, findings)
    ]


def _place_fields(at: SourceLocation | None) -> dict[str, Any]:
    return {"file": at and at.file, "line": at and at.line, "column": at and at.column}


def write_entry(folder: str, entry: Entry) -> None:
    """Write it, in place of the entry from an earlier build of the same file."""
    identity = [entry.directory, entry.subject, entry.output, entry.stage, entry.processor]
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
    name = f"{os.path.basename(entry.subject)[:100]}.{entry.stage}.{digest}{_SUFFIX}"
    with failing_to("create", folder):
        os.makedirs(folder, exist_ok=True)
    text = json.dumps({"format_version": _FORMAT_VERSION, **entry._asdict()}, indent=1)
    write_atomically(os.path.join(folder, name), f"{text}\n".encode())


def read_entries(folder: str) -> list[Entry]:
    with failing_to("read", folder):
        names = sorted(name for name in os.listdir(folder) if name.endswith(_SUFFIX))
    if not names:
        raise AttributorError(f"{folder}: error: there is no report here; build with --report")
    return [_read_entry(os.path.join(folder, name)) for name in names]


def _read_entry(path: str) -> Entry:
    with failing_to("read", path):
        data = Path(path).read_bytes()
    try:
        fields = json.loads(data)
        if fields["format_version"] == _FORMAT_VERSION:
            return Entry(*(fields[name] for name in Entry._fields))
    except (ValueError, KeyError, TypeError):
        raise AttributorError(f"{path}: error: this is not a report, or it is damaged") from None
    raise AttributorError(
        f"{path}: error: its format is {fields['format_version']}, not {_FORMAT_VERSION};"
        " remove the folder and build again"
    )


def summary(entries: list[Entry]) -> str:
    """Each finding once, and tables of the remarks and of the CPU time."""
    findings: dict[object, str] = {}
    remarks, by_step, by_module = Counter[str](), Counter[str](), Counter[str]()
    for entry in entries:
        for each in entry.findings:  # a header's is found in many files, and at the link again
            file = os.path.normpath(os.path.join(entry.directory, each["file"]))
            place = (each["line"], each["column"]) if each["line"] else each["text"]
            findings.setdefault((file, place, each["rule"]), each["text"])
        remarks.update(f"{each['pass']} {each['kind']} {each['name']}" for each in entry.remarks)
        by_step.update(entry.seconds)
        name = " ".join(filter(None, [entry.subject, entry.stage, entry.processor]))
        by_module.update({name: sum(entry.seconds.values())})
    lines = [
        *_table("Remarks", "Pass, kind and name", remarks, "d"),
        *_table("CPU s", "Step", by_step, ".2f"),
        *_table("CPU s", "Module", by_module, ".2f"),
        f"{_count(len(entries), 'module')}, {_count(remarks.total(), 'remark')},"
        f" {_count(len(findings), 'finding')}, {by_step.total():.2f} CPU seconds",
    ]
    return "".join([*findings.values(), "\n" * bool(findings), *(f"{each}\n" for each in lines)])


def _table(amount: str, heading: str, rows: Counter[str], style: str) -> Iterator[str]:
    if rows:
        yield f"{amount:>8}  {heading}"
        for name, value in rows.most_common(_SHOWN):
            yield f"{value:8{style}}  {printable(name)}"
        if rest := rows.most_common()[_SHOWN:]:
            yield f"{sum(value for _, value in rest):8{style}}  {len(rest)} more"
        yield ""


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
