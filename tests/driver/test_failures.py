"""A failure of ours fails the build, says how to repeat it, and leaves no output."""

import re
from pathlib import Path

import pytest

from attributor.driver.deferred import PERMISSION

PLUGIN = """
from attributor.passes import Pass

def crash(module, context):
    raise ValueError("on purpose")

def rename(module, context):
    module.function("main").name = "other"

PASSES = [Pass("crash", crash, summary=""), Pass("rename", rename, summary="")]
"""


@pytest.fixture(autouse=True)
def sources(write):
    write({"plugin.py": PLUGIN, "main.c": "int main(void) { return 0; }", "out": "stale"})


@pytest.mark.parametrize(
    ("line", "stage"),
    [
        ("clang-22 -O2 -c", "host"),
        ("clang-22 -O2", "host"),
        ("--whole-program clang-22 -O2", "whole-program"),
    ],
)
def test_a_pass_that_crashes(line, stage, attributor, shell):
    failed = attributor(f"cc --load plugin.py --passes=crash {line} main.c -o out", None)
    assert failed.status
    assert "on purpose" in failed.err
    assert f"at the stage '{stage}'" in failed.err
    assert not Path("out").exists()
    (again,) = re.findall("to repeat this: (.*)", failed.err)
    assert "on purpose" in shell(f"cd / && {again}", failed.status).err


def test_a_link_that_fails_only_with_the_passes(attributor):
    line = "cc --load plugin.py --passes=rename --whole-program clang-22 -O2 main.c -o out"
    said = attributor(line, 1).err
    assert "the link fails with our passes in it, and not without them" in said
    assert "to repeat this" in said
    assert not Path("out").exists()


@pytest.mark.parametrize("words", ["lacking.o", "main.o -o missing/out"])
def test_a_link_that_fails_anyway_is_told_by_the_linker(words, attributor, shell, write):
    write({"lacking.c": "int f(void); int main(void) { return f(); }"})
    attributor("cc --whole-program clang-22 -O2 -c main.c lacking.c")
    plain = shell(f"clang-22 {words} -Wl,{PERMISSION}", 1).err.splitlines()
    ours = attributor(f"cc --whole-program clang-22 {words}", 1).err.splitlines()
    assert ours == plain
