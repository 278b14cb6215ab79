"""Changes to a module that act on a solution."""

from attributor.rewrites._plan import Remark
from attributor.rewrites._symbols import remove_unused

__all__ = ["Remark", "remove_unused"]
