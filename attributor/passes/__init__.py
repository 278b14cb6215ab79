"""Running passes on a module, and declaring new ones."""

from attributor.passes._pass import Context, Option, Pass, PipelineError, Report
from attributor.passes._run import run_passes

__all__ = ["Context", "Option", "Pass", "PipelineError", "Report", "run_passes"]
