"""A search in several processes."""

import multiprocessing
import os
import signal
import time

import pytest

from attributor import AttributorError
from attributor.testing import Failure
from attributor.testing.checks.search import Search
from attributor.testing.checks.sources import Source
from attributor.testing.strategies import Example

SOURCE = Source(lambda seed: Example(""), reducer=lambda seed, still_fails: None)


@pytest.fixture
def swallowed_sigterm():
    before = signal.signal(signal.SIGTERM, lambda *_: None)
    yield
    signal.signal(signal.SIGTERM, before)


def test_a_busy_worker_is_ended_whatever_its_parent_does_on_sigterm(swallowed_sigterm):
    def check(case):
        time.sleep(40 if case.seed else 0.2)
        yield Failure("test", "wrong", "a claim", "an event")

    start = time.monotonic()
    findings = Search({"test": check}, SOURCE, jobs=2).run(range(4), stop_at_first=True)
    assert time.monotonic() - start < 20
    assert [failure.origin for failure in findings.failures] == ["seed 0"]
    assert multiprocessing.active_children() == []


def test_findings_come_in_the_order_of_the_seeds():
    def check(case):
        time.sleep(0.3 * (case.seed == 5))
        yield Failure("test", "wrong", "a claim", "an event")

    (sightings,) = Search({"test": check}, SOURCE, jobs=2).run(range(5, 9)).sightings.values()
    assert [each.seed for each in sightings] == [5, 6, 7, 8]


def test_a_killed_worker_is_named_by_its_seed():
    def check(case):
        if case.seed == 7:
            os.kill(os.getpid(), signal.SIGKILL)
        return []

    with pytest.raises(AttributorError, match=r"^seed 7: its worker was killed by SIGKILL"):
        Search({"test": check}, SOURCE, jobs=2).run(range(5, 9))


def test_an_error_in_a_worker_keeps_its_words():
    def example(seed):
        raise AttributorError("there is no such module")

    with pytest.raises(AttributorError, match=r"^seed 3: there is no such module$"):
        Search({}, Source(example), jobs=2).run([3])
