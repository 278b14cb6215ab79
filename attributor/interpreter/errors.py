"""The one error that users see, and the exceptions that steer a run."""

from __future__ import annotations

from attrs import define

from attributor.errors import AttributorError


class Unsupported(AttributorError):
    """The run needs something that the interpreter has no meaning for, and will not guess."""


@define(eq=False, slots=False)
class Stop(BaseException):
    """Ends the whole run. An external's `except Exception` must not swallow it."""

    outcome: str
    rule: str = ""
    detail: str = ""
    status: int | None = None  # of an exit
    diverges: bool = False


class Undefined(Stop):
    def __init__(self, rule: str, detail: str) -> None:
        super().__init__("undefined", rule, detail)
