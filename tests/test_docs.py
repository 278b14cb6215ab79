"""The code in the documentation runs, and prints what the page says it does.

A page's `python` blocks share a namespace, and a `text` block right after one is its output.
In a `console` block, each `$ attributor ...` line is run by the shell. The lines below it, if
there are any, are its output and its errors; there a line `...` stands for any lines.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import types

import pytest

from tests.documents import ROOT, blocks_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def commands_in(block):
    for entry in re.split(r"(?m)^\$ ", block.text)[1:]:
        command, shown = re.split(r"(?<!\\)\n", entry, maxsplit=1)
        if command.startswith("attributor "):
            yield command, shown.strip("\n")


def check_command(command, shown, place):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert (done.returncode != 0) == ("error: " in shown), f"{place}: {command}\n{done.stdout}"
    lines = (
        r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown.split("\n")
    )
    if shown and not re.fullmatch("".join(lines), done.stdout):
        assert done.stdout == shown + "\n", f"{place}: {command}"


def is_runnable(block):
    return block.language == "python" or (block.language == "console" and any(commands_in(block)))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(map(is_runnable, blocks_of(p)))], ids=name_of
)
def test_the_code_of_a_page(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    script = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", script)  # dataclasses look their module up
    for block in filter(is_runnable, blocks_of(page)):
        place = f"{name_of(page)}:{block.line}"
        if block.language == "console":
            for command, shown in commands_in(block):
                check_command(command, shown, place)
            continue
        # The blank lines make a traceback's line numbers those of the page.
        code = compile("\n" * (block.line - 1) + block.text, str(page), "exec", dont_inherit=True)
        exec(code, vars(script))
        printed = capsys.readouterr().out
        if block.printed is not None:
            assert printed == block.printed, place


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_of_a_page_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
