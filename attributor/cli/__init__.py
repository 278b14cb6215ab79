"""The `attributor` command."""

from attributor.cli.dispatch import main

__all__ = ["main"]
