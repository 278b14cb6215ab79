from unittest import mock

import pytest

from attributor.engine.incremental import revision


@pytest.fixture(autouse=True, scope="module")
def _replay_small_cycles_too():
    with mock.patch.object(revision, "_REPLAY_SHARE", 3):
        yield
