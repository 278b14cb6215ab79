"""A reader who follows the tutorials sees what they show.

Each block with a title is saved under that name, and every command of a `console` block is run.
`.ci/run` downloads Lua with the set-up page's own command.
"""

import re
import shutil

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

from tests.documents import ROOT, TUTORIALS, blocks_of, check_command, commands_in
from tests.report.test_browser import browser, page  # noqa: F401

DOWNLOAD = "SOURCES_ONLY=1 benchmarks/programs/build build/tutorial benchmarks/programs/lua"
LUA = ROOT / "build/tutorial/lua"
SETUP, ANALYSIS = TUTORIALS / "setup.md", TUTORIALS / "write-an-analysis.md"


def follow(tutorial, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for block in blocks_of(tutorial):
            if block.file:
                (folder / block.file).write_text(block.text, encoding="utf-8")
            elif block.language == "console":
                for command, shown in commands_in(block):
                    check_command(command, shown, f"{tutorial.name}:{block.line}")
            else:
                assert (tutorial, block.language) == (SETUP, "sh"), "nothing runs this block"


@pytest.fixture(scope="module")
def folder(llvm, tmp_path_factory):
    llvm.need("clang-22", "llvm-link-22", "make")
    if not LUA.exists():
        pytest.skip(f"Lua is not downloaded; run: {DOWNLOAD}")
    folder = tmp_path_factory.mktemp("tutorial")
    # A reader may have built Lua in that folder.
    shutil.copytree(LUA, folder / "lua", ignore=shutil.ignore_patterns("*.o", "*.a", "lua"))
    follow(SETUP, folder)
    return folder


def test_ci_downloads_lua_as_the_reader_does():
    assert DOWNLOAD in SETUP.read_text(encoding="utf-8")
    assert DOWNLOAD in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize(
    "tutorial", sorted({*TUTORIALS.glob("*.md")} - {SETUP, ANALYSIS}), ids=lambda each: each.stem
)
def test_a_tutorial(tutorial, folder):
    follow(tutorial, folder)


def test_the_first_tutorial_ends_at_a_line_of_source(folder, page):  # noqa: F811
    def click(pane, words):
        page.find(pane).find_element(By.XPATH, f".//*[contains(text(), '{words}')]").click()

    def marked():
        return page.title, page.texts("#source [data-current] code")[0].strip()

    follow(ANALYSIS, folder)
    steps = ANALYSIS.read_text(encoding="utf-8").partition("## Follow the finding")[2]
    finding, step = re.findall(r'(?:finding,|step) "(.*?)"', " ".join(steps.split()))
    sink, source = re.findall(r"`([^`]*;)`", steps)

    page.visit((folder / "lua.html").as_uri())
    click("body", "Findings")
    click("#view", finding)
    assert marked() == ("luaL_loadfilex", sink)
    click("#reasons", step)
    assert marked() == ("handle_luainit", source)
    page.search("never-raises lua_checkstack")
    page.press(Keys.ENTER)
    assert "it raises the error" in page.texts("#reasons")[0]
