"""Passes under a monitor that stops at a chosen point of their work."""

from unittest.mock import patch

from attributor import ir, run_passes
from attributor.engine import Monitor


class _StopsAfter(Monitor):
    def __init__(self, looks):
        super().__init__()
        self.looks, self.limit = 0, looks

    @property
    def stopped(self):
        self.looks += 1
        return self.limit is not None and self.looks > self.limit


def run_stopped(module, pipeline, share, **options):
    """Run a pipeline, and stop it after that share of the rule runs that it would make."""
    with patch("attributor.engine.monitor._RUNS_BETWEEN_REPORTS", 1):
        whole = _StopsAfter(None)
        run_passes(ir.parse_module(module.text()), pipeline, monitor=whole, **options)
        monitor = _StopsAfter(int(share * (whole.looks - 1)))
        report = run_passes(module, pipeline, monitor=monitor, **options)
    ir.verify(module)
    assert any("deadline" in warning for warning in report.warnings)
    return report
