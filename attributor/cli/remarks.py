"""The flags that show remarks on standard error."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from attributor.cli.flags import Parser
from attributor.cli.streams import UsageError, write_stderr

if TYPE_CHECKING:
    from attributor.rewrites import Remark

REMARK_FLAGS = {
    "passed": "pass-remarks",
    "missed": "pass-remarks-missed",
    "analysis": "pass-remarks-analysis",
}


def add_remark_flags(parser: Parser) -> None:
    for kind, flag in REMARK_FLAGS.items():
        parser.flag(flag, "REGEX", f"show the '{kind}' remarks of the passes that match")


class ShownRemarks:
    """The remarks that the flags ask for."""

    def __init__(self, arguments: Namespace) -> None:
        patterns = {kind: pattern_of(arguments, flag) for kind, flag in REMARK_FLAGS.items()}
        self._patterns = {kind: pattern for kind, pattern in patterns.items() if pattern}
        self.kinds = tuple(self._patterns)

    def show(self, remarks: Iterable[Remark], without_place: str = "") -> None:
        """Write them. One that has no source line begins with `without_place`."""
        for remark in remarks:
            if (pattern := self._patterns.get(remark.kind)) and pattern.search(remark.pass_name):
                from attributor.report.remarks import remark_line

                write_stderr(("" if remark.location else without_place) + remark_line(remark))


def pattern_of(arguments: Namespace, flag: str) -> re.Pattern[str] | None:
    text = getattr(arguments, flag.replace("-", "_"))
    try:
        return re.compile(text) if text else None
    except re.error as error:
        raise UsageError(f"-{flag} takes a regular expression, not '{text}': {error}") from None
