"""What a check found, as text that outlives the module and can leave a worker process."""

from __future__ import annotations

from collections.abc import Iterable
from textwrap import indent

import attrs

from attributor.errors import AttributorError

_MAX_WHY_LINES = 12


@attrs.frozen
class Failure:
    """One counterexample. Failures of one `check` and `kind` count as the same fault."""

    check: str
    kind: str
    claim: str
    event: str
    why: str = ""
    input: str = ""
    module: str = ""
    output: str = ""  # the module after the pass
    origin: str = ""  # the seed or the file that it was reduced from

    @property
    def title(self) -> str:
        return f"{self.check}: {self.kind}"

    def __str__(self) -> str:
        why = self.why.splitlines()
        if len(why) > _MAX_WHY_LINES:
            why[_MAX_WHY_LINES:] = [f"... and {len(why) - _MAX_WHY_LINES} more lines"]
        sections = {
            "module": self.module,
            "after the pass": self.output,
            "input": self.input,
            "claim": self.claim,
            "why": "\n".join(why),
            "but": self.event,
        }
        lines = [f"{self.title} ({self.origin})" if self.origin else self.title]
        for label, text in sections.items():
            if "\n" in (text := text.strip("\n")):
                lines += [f"{label}:", indent(text, "    ")]
            elif text:
                lines.append(f"{label}: {text}")
        return "\n".join(lines)


class CheckFailed(AttributorError, AssertionError):
    """Raised by the `check_` functions, with one reduced failure of each kind found."""

    def __init__(self, failures: Iterable[Failure]) -> None:
        self.failures = tuple(failures)
        super().__init__(self.failures)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.failures))
