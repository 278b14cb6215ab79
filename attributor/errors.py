"""The root of the exceptions that the library raises on purpose."""

__all__ = ["AttributorError"]


class AttributorError(Exception):
    """Something the user can mend. The message names the place and the cause."""
