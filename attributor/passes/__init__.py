"""Running passes on a module, and declaring new ones."""

from attributor.passes.interface import Context, Option, Pass, PipelineError, Report
from attributor.passes.run import run_passes

__all__ = ["Context", "Option", "Pass", "PipelineError", "Report", "run_passes"]
