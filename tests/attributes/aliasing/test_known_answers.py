"""`may_alias` on small C and C++ programs whose answers a native run confirms."""

import re
import subprocess

import pytest

from tests.attributes.aliasing import known_answers as known

# A declared marker is unknown code that gets each pair, and may overwrite what that points to.
# In the open world the linker may also replace the body of any inline function.
LEAST_SHARE = {"closed": 0.9, "open": 0.85, "closed-declared": 0.7, "open-declared": 0.65}


@pytest.fixture(scope="module")
def programs(llvm, tmp_path_factory):
    llvm.need(*known.TOOLS)
    return known.write_programs(tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="module", params=known.LEVELS)
def modules(request, programs):
    return known.compile_all(programs, request.param)


def test_the_known_answers_are_what_runs_show(programs, llvm, tmp_path):
    assert len(programs) >= 80
    marker, binary = tmp_path / "pairs.o", tmp_path / "program"
    llvm.run("clang-22", "-c", known.FOLDER / "pairs.c", "-o", marker)
    for path in programs:
        clang = "clang++-22" if path.suffix == ".cpp" else "clang-22"
        llvm.run(clang, "-w", "-pthread", path, marker, "-o", binary)
        run = subprocess.run([binary], capture_output=True, text=True, check=True, timeout=10)
        seen = {}
        for line, aliases in re.findall(r"(\d+) (\d)", run.stderr):
            seen[int(line)] = seen.get(int(line), False) or aliases == "1"
        assert seen == stated_in(path), path.stem


def stated_in(path):
    first, text = re.split(r"#line (\d+)\n", path.read_text())[1:]
    marks = (re.search(r"\b(NO_)?(ALIAS|OVERLAP)\(", line) for line in text.splitlines())
    return {line: not mark[1] for line, mark in enumerate(marks, int(first)) if mark}


@pytest.mark.parametrize("setting", known.SETTINGS, ids=str)
def test_no_alias_is_denied_and_most_other_pairs_are_told_apart(modules, setting):
    pairs = known.all_answers(modules, setting)
    assert not known.denied(pairs)
    least = LEAST_SHARE.get(str(setting), LEAST_SHARE[setting.world])
    assert len(known.missed(pairs)) <= (1 - least) * known.never_aliasing(pairs)


def test_the_answers_are_a_fixpoint_under_any_schedule(modules):
    setting = known.Setting("open", "defined")
    shuffled = known.all_answers(modules, setting, shuffle=1, verify=True)
    assert shuffled == known.all_answers(modules, setting)
