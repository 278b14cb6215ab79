"""The end of a message about a mistyped name."""

from __future__ import annotations

from collections.abc import Iterable

_MOST = 3


def did_you_mean(typed: str, names: Iterable[str], otherwise: str = "", prefix: str = "") -> str:
    """A clause, with its semicolon, that offers the nearest names or else says `otherwise`."""
    import difflib

    candidates = sorted(set(names))
    nearest = difflib.get_close_matches(typed, candidates, _MOST)
    if len(typed) >= 3:  # a part of a long name is far from it by edit distance
        nearest += sorted((name for name in candidates if typed.lower() in name.lower()), key=len)
    quoted = [f"'{prefix}{name}'" for name in dict.fromkeys(nearest)][:_MOST]
    if not quoted:
        return f"; {otherwise}" if otherwise else ""
    choice = " or ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
    return f"; did you mean {choice}?"
