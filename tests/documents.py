"""The fenced blocks of a Markdown page, and the commands in them."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
TUTORIALS = ROOT / "docs/tutorials"

_FENCED = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```$", re.M | re.S)


class Block(NamedTuple):
    language: str
    text: str
    line: int
    printed: str | None  # the `text` block that directly follows it
    file: str | None  # the name under which the reader saves it


def blocks_of(page):
    source = page.read_text(encoding="utf-8")
    found = list(_FENCED.finditer(source))
    for block, after in zip(found, [*found[1:], None], strict=False):
        is_output = after and after[2] == "text" and not source[block.end() : after.start()].strip()
        line = source.count("\n", 0, block.start(3)) + 1
        title = re.match(r'.* title="(.*)"', block[0])
        printed = _body(after) if is_output else None
        yield Block(block[2], _body(block), line, printed, title and title[1])


def _body(block):
    return re.sub(f"(?m)^{block[1]}", "", block[3])


def commands_in(block):
    for entry in re.split(r"(?m)^\$ ", block.text)[1:]:
        command, shown = re.split(r"(?<!\\)\n", entry, maxsplit=1)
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
    fails = bool(re.search(r"\berror: |\nbut: ", shown))  # an error, or a refuted claim
    assert (done.returncode != 0) == fails, f"{place}: {command}\n{done.stdout}"
    lines = (
        r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown.split("\n")
    )
    if shown and not re.fullmatch("".join(lines), done.stdout):
        assert done.stdout == shown + "\n", f"{place}: {command}\n{done.stdout}"
