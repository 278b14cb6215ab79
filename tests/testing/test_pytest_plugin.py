import os
import subprocess
import sys
import tomllib

import pytest

from attributor import AttributorError
from attributor.testing.profiles import current_profile
from tests.documents import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PLUGIN = PROJECT["entry-points"]["pytest11"]["attributor"]
TEST = """
import sys
from attributor.testing.profiles import current_profile

def test():
    assert current_profile() == (5000, 7)
    assert not {"hypothesis", "attributor.ir", "attributor.engine"} & set(sys.modules)
"""


def test_the_flags_choose_the_profile_and_load_nothing_else(tmp_path):
    (tmp_path / "test_it.py").write_text(TEST)
    flags = ["-p", PLUGIN, "--attributor-profile=thorough", "--attributor-seed=7"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *flags],
        cwd=tmp_path,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout + done.stderr


def test_quick_is_repeatable_and_thorough_is_not(monkeypatch):
    monkeypatch.delenv("ATTRIBUTOR_SEED", raising=False)
    monkeypatch.delenv("ATTRIBUTOR_PROFILE", raising=False)
    assert current_profile() == (200, 0)
    assert current_profile(3, 4) == (3, 4)
    monkeypatch.setenv("ATTRIBUTOR_PROFILE", "thorough")
    assert len({current_profile().seed for _ in range(3)}) > 1
    monkeypatch.setenv("ATTRIBUTOR_PROFILE", "slow")
    with pytest.raises(AttributorError, match="give quick or thorough"):
        current_profile()
