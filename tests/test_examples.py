import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def output_of(capsys):
    def run(name):
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_grammar(output_of):
    assert output_of("grammar.py").splitlines() == [
        "sum    nullable: no   first: {(, -, number}",
        "term   nullable: no   first: {(, -, number}",
        "signs  nullable: yes  first: {-}",
        "atom   nullable: no   first: {(, number}",
        "nullable does not hold for term",
        "because nullable does not hold for atom",
        "because nullable does not hold for number: it is a token",
    ]


def test_virtual_use(output_of):
    never_needed, used, swept = map(
        str.splitlines, output_of("virtual_use.py").strip().split("\n\n")
    )
    alive = "dead does not hold for guard: the rewrite may call it"
    assert (never_needed[1], never_needed[-1]) == ("dead holds for guard", "kept: kernel, add")
    assert (used[1], used[-1]) == (alive, "kept: kernel, guard, log, check")
    assert (swept[1], swept[-1]) == (alive, "kept: kernel, add, check")
