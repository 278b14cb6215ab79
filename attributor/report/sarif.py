"""Findings as SARIF 2.1.0, with a code flow for each path."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from attributor._printable import printable
from attributor.dataflow import Finding
from attributor.ir import Module
from attributor.report.diagnostics import function_at, in_order, location_of, nested
from attributor.report.names import function_name

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

Json = dict[str, Any]


def format_sarif(
    module: Module,
    findings: Iterable[Finding],
    rules: Mapping[str, str],
    warnings: Iterable[str] = (),
) -> str:
    """A log with one run. `rules` has the id of each rule that ran, and its description.

    `warnings` are about the run itself, such as a limit that it reached.
    """
    driver = {
        "name": "attributor",
        "version": version("attributor"),
        "rules": [
            {"id": printable(rule), "shortDescription": _message(text)}
            for rule, text in rules.items()
        ],
    }
    results = [_result(module, each) for each in in_order(module, findings)]
    notifications = [{"level": "warning", "message": _message(each)} for each in warnings]
    invocation = {"executionSuccessful": True, "toolExecutionNotifications": notifications}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(module: Module, finding: Finding) -> Json:
    steps = [
        {
            "location": _location(module, step.at) | {"message": _message(step.message)},
            "nestingLevel": depth,
            **({} if step.kind == "event" else {"kinds": [step.kind]}),
        }
        for depth, step in nested(finding.path)
    ]
    return {
        "ruleId": printable(finding.rule),
        "level": "warning",
        "message": _message(finding.message),
        "locations": [_location(module, finding.at)],
        "codeFlows": [{"threadFlows": [{"locations": steps}]}] if steps else [],
    }


def _location(module: Module, at: object) -> Json:
    file, line, column = location_of(module, at)
    physical: Json = {"artifactLocation": {"uri": _uri(file)}}
    if line:
        physical["region"] = {"startLine": line} | ({"startColumn": column} if column else {})
    function = function_at(at)
    logical = [{"name": function_name(function), "kind": "function"}] if function else []
    return {"physicalLocation": physical, "logicalLocations": logical}


def _uri(file: str) -> str:
    """Quoted, so that no name reads as a scheme, a host, a query or a fragment."""
    path = quote(re.sub("/+", "/", file).encode(errors="surrogateescape"))
    return f"file://{path}" if os.path.isabs(file) else path


def _message(text: str) -> Json:
    """In SARIF braces make placeholders, and square brackets make links."""
    plain = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
    return {"text": plain.replace("{", "{{").replace("}", "}}")}
