"""The code in the documentation runs, and prints what the page says it does.

A page's `python` blocks share a namespace, and a `text` block right after one is its output.
A function whose name begins with `test_` is called, as pytest would call it.
In a `console` block, each `$ ` line is run by the shell. The lines below it, if there are any, are
its output and its errors; there a line `...` stands for any lines.
The tutorials need Lua, and test_tutorials.py runs them.
"""

import re
import shutil
import sys
import types

import pytest

from attributor.attributes import LLVM_NAMES
from tests.documents import ROOT, TUTORIALS, blocks_of, check_command, commands_in
from tests.test_public_api import command_line

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def is_runnable(block):
    return block.language in ("python", "console")


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p.parent != TUTORIALS and any(map(is_runnable, blocks_of(p)))],
    ids=name_of,
)
def test_the_code_of_a_page(page, tmp_path, monkeypatch, capsys, llvm):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    script = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", script)  # dataclasses look their module up
    for block in filter(is_runnable, blocks_of(page)):
        place = f"{name_of(page)}:{block.line}"
        if block.language == "console":
            for command, shown in commands_in(block):
                llvm.need(*re.findall(r"^(?:c?make|dot)\b|\b(?:clang|opt|llc)-\d+", command))
                check_command(command, shown, place)
            continue
        # The blank lines make a traceback's line numbers those of the page.
        code = compile("\n" * (block.line - 1) + block.text, str(page), "exec", dont_inherit=True)
        exec(code, vars(script))
        printed = capsys.readouterr().out
        if block.printed is not None:
            assert printed == block.printed, place
    for name, function in vars(script).items():
        if name.startswith("test_"):
            function()


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def links_of(page):
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_of_a_page_lead_somewhere(page):
    for file, anchor in links_of(page):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def test_the_examples_are_quoted_as_they_are():
    blocks = blocks_of(ROOT / "docs/how-to/write-an-attribute.md")
    files = [(ROOT / "examples" / name).read_text() for name in ("untainted.py", "stack_depth.py")]
    quoted = [block.text for block in blocks if block.language == "py"]
    assert quoted == [text.partition("\n\n")[2] for text in files]


def test_the_taint_example_is_quoted_as_it_is():
    (quoted,) = (
        each.text
        for each in blocks_of(ROOT / "docs/reference/findings.md")
        if each.language == "py"
    )
    assert quoted == (ROOT / "examples/taint.py").read_text().partition("\n\n")[2]


def test_the_table_of_names_is_the_one_that_the_commands_use():
    table = prose_of(ROOT / "docs/reference/llvm-names.md").partition("These have another form")[0]
    rows = (re.findall(r"`(\w+)`", row) for row in table.splitlines() if row.startswith("| `"))
    assert {theirs: ours for theirs, *ours in rows} == {
        theirs: [each.name for each in ours] for theirs, ours in LLVM_NAMES.items()
    }


def test_our_names_in_the_table_of_names_are_public():
    reference = "".join(page.read_text() for page in (ROOT / "docs/reference/api").iterdir())
    code = re.findall(r"(?ms)^#+ `.*?`$|^```py$.*?^```$", reference)
    public = set(re.findall(r"\w+", " ".join([*code, *command_line(ROOT)])))
    ours = re.findall(r"(?m)^\| `.*? \| (.*) \|$", prose_of(ROOT / "docs/reference/llvm-names.md"))
    names = re.findall(r"\w+", " ".join(re.findall(r"`(?:q\.)?([^`]*)`", " ".join(ours))))
    assert len(names) > 100
    assert set(names) - public == set()
