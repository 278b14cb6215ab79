"""Inputs on which LLVM, or an earlier version of ours, is wrong.

Each is run through the pass that its folder names, unless `PASSES` and `FLAGS` lines say more.
"""

import re
from pathlib import Path

import pytest

from attributor import read_module, run_passes

CASES = sorted(Path(__file__).parent.glob("*/*.ll"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_check_lines_match(path, llvm):
    module = read_module(path)
    header = dict(re.findall(r"^; (PASSES|FLAGS): (.*)", path.read_text(), re.MULTILINE))
    options = dict(flag[1:].split("=") for flag in header.get("FLAGS", "").split())
    run_passes(module, header.get("PASSES", path.parent.name), options=options)
    assert llvm.run("FileCheck-22", path, stdin=llvm.verify(module.text())) == ""
