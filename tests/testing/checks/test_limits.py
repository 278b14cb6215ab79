import signal
import sys
import time

import pytest

from attributor.testing.checks.limits import OutOfTime, deadline


def test_a_deadline_that_lands_in_a_finalizer_is_not_reported(monkeypatch):
    class Interrupted:
        def __del__(self):
            signal.raise_signal(signal.SIGALRM)

    class Broken:
        def __del__(self):
            raise KeyError

    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda ignored: reported.append(ignored.exc_type))
    with deadline(time.monotonic() + 1000):
        Interrupted()
        Broken()
        with pytest.raises(OutOfTime):
            signal.raise_signal(signal.SIGALRM)
    assert reported == [KeyError]
