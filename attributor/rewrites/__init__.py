"""Changes to a module that act on a solution."""

from attributor.rewrites.gpu_accesses import refine_gpu_accesses
from attributor.rewrites.heap_to_stack import move_to_stack
from attributor.rewrites.local_copies import call_local_copies
from attributor.rewrites.plan import Remark
from attributor.rewrites.unused_symbols import remove_unused

__all__ = ["Remark", "call_local_copies", "move_to_stack", "refine_gpu_accesses", "remove_unused"]
