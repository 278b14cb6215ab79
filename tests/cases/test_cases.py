"""Inputs on which LLVM is or was wrong. Each is run through the pass that its folder names."""

from pathlib import Path

import pytest

from attributor import read_module, run_passes

CASES = sorted(Path(__file__).parent.glob("*/*.ll"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_check_lines_match(path, llvm):
    module = read_module(path)
    run_passes(module, path.parent.name)
    assert llvm.run("FileCheck-22", path, stdin=llvm.verify(module.text())) == ""
