"""What the schema of SARIF 2.1.0 demands of the parts that `find` writes."""

import json
import re
from typing import NamedTuple


class Array(NamedTuple):
    item: object
    at_least: int = 0
    is_unique: bool = False


def text(value):
    return isinstance(value, str)


def uri(value):
    return re.fullmatch(r"([A-Za-z0-9\-._~:/]|%[0-9A-F]{2})+", value)


def number_from(least):
    return lambda value: type(value) is int and value >= least


def level(value):
    return value in ("none", "note", "warning", "error")


# A key that ends in "!" is required, and an object has no keys but those that are listed.
MESSAGE = {"text!": text}
LOCATION = {
    "physicalLocation": {
        "artifactLocation!": {"uri": uri},
        "region": {"startLine!": number_from(1), "startColumn": number_from(1)},
    },
    "logicalLocations": Array({"name": text, "kind": text}, is_unique=True),
    "message": MESSAGE,
}
STEP = {"location": LOCATION, "nestingLevel": number_from(0), "kinds": Array(text, is_unique=True)}
RESULT = {
    "ruleId": text,
    "level": level,
    "message!": MESSAGE,
    "locations": Array(LOCATION),
    "codeFlows": Array({"threadFlows!": Array({"locations!": Array(STEP, 1)}, 1)}),
}
RULE = {"id!": text, "shortDescription": MESSAGE}
INVOCATION = {
    "executionSuccessful!": lambda value: isinstance(value, bool),
    "toolExecutionNotifications": Array({"level": level, "message!": MESSAGE}),
}
RUN = {
    "tool!": {"driver!": {"name!": text, "version": text, "rules": Array(RULE, is_unique=True)}},
    "invocations": Array(INVOCATION),
    "results": Array(RESULT),
}
LOG = {"$schema": uri, "version!": lambda value: value == "2.1.0", "runs!": Array(RUN)}


def checked_sarif(written):
    log = json.loads(written)
    _check(log, LOG, "log")
    return log


def _check(value, shape, where):
    if isinstance(shape, dict):
        members = {key.rstrip("!"): each for key, each in shape.items()}
        assert {key[:-1] for key in shape if key.endswith("!")} <= value.keys() <= members.keys()
        for key, each in value.items():
            _check(each, members[key], f"{where}.{key}")
    elif isinstance(shape, Array):
        assert isinstance(value, list), where
        assert len(value) >= shape.at_least, where
        assert not shape.is_unique or all(value.count(each) == 1 for each in value), where
        for each in value:
            _check(each, shape.item, where)
    else:
        assert shape(value), where
