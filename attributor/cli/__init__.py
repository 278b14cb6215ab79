"""The `attributor` command."""

from attributor.cli._main import main

__all__ = ["main"]
