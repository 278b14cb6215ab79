"""The one error that users see, and the exceptions that steer a run."""

from __future__ import annotations

from attributor.errors import AttributorError


class Unsupported(AttributorError):
    """The run needs something that the interpreter has no meaning for, and will not guess."""


class Stop(BaseException):
    """Ends the whole run. An external's `except Exception` must not swallow it."""

    def __init__(self, outcome: str, rule: str = "", detail: str = "") -> None:
        self.outcome = outcome
        self.rule = rule
        self.detail = detail


class Undefined(Stop):
    def __init__(self, rule: str, detail: str) -> None:
        super().__init__("undefined", rule, detail)
