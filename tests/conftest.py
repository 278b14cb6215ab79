import os
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class LLVM:
    """Runs LLVM's own programs, and skips the test when one is not installed."""

    def need(self, *tools):
        for tool in tools:
            if not shutil.which(tool):
                pytest.skip(f"{tool} is not on PATH")

    def run(self, tool, *arguments, stdin=""):
        self.need(tool)
        data = stdin.encode(errors="surrogateescape") if isinstance(stdin, str) else stdin
        done = subprocess.run([tool, *map(str, arguments)], input=data, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="surrogateescape")

    def verify(self, text, version=22):
        """Return the module as that version's opt prints it, which it does only for valid IR."""
        return self.run(f"opt-{version}", "-S", "-passes=verify", stdin=text)


@pytest.fixture(scope="session")
def llvm():
    return LLVM()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ATTRIBUTOR_FAIL_ON_SKIP"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which ATTRIBUTOR_FAIL_ON_SKIP forbids: {report.longrepr}"
    return report
