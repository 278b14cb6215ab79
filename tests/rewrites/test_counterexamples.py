"""Modules on which the kit once refuted a fact or a rewrite, as it reduced them."""

from pathlib import Path

import pytest

from attributor import parse_module, run_passes
from attributor.cli import main

FILES = sorted((Path(__file__).parent / "counterexamples").glob("*.ll"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_no_check_fails(path, capsys):
    """A first line `; flags: ...` gives the settings with which it failed."""
    first = path.read_text().partition("\n")[0]
    flags = first.split()[2:] if first.startswith("; flags:") else []
    assert main(["check", str(path), "--seed=0", "--count=8", *flags]) == 0, capsys.readouterr().out


def test_an_argument_that_becomes_a_constant_is_no_longer_returned():
    module = parse_module("""
        define internal i32 @same(i32 returned %x) {
          ret i32 %x
        }
        define i32 @f() {
          %one = call i32 @same(i32 1)
          %poison = call i32 @same(i32 returned poison) [ "deopt"(ptr null) ]
          ret i32 %one
        }
    """)
    run_passes(module, "attributor")
    assert "ret i32 1" in str(module.function("same"))
    assert "returned" not in module.text()
