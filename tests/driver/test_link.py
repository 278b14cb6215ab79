"""`attributor link`, from a database and from a program."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

SOURCES = {
    "lib/drop.c": "void free(void *);\nvoid drop(void *p) { RELEASE(p); }\n",
    "lib/spare.cpp": "int spare() { return 1; }\n",
    "app.c": """void drop(void *);
int main(void) {
  char *p = __builtin_malloc(1);
  drop(p);
  return *p;
}
""",
    "tool.c": "int main(void) { return 0; }\n",
    "start.s": "",
}
COMMANDS = {
    "lib/drop.c": "ccache gcc -O2 -DRELEASE=free -fconserve-stack -MD -MF drop.d -o drop.o",
    "lib/spare.cpp": "attributor cc --whole-program clang++-22 -O2 -flto -o spare.o",
    "app.c": "clang-22 -O3 -Werror -o app.o",
    "start.s": "clang-22 -o start.o",
}


@pytest.fixture
def database(write):
    def write_database(commands):
        entries = [
            {"directory": "..", "file": file, "command": f"{command} -c {file}"}
            for file, command in commands
        ]
        write({**SOURCES, "build/compile_commands.json": json.dumps(entries)})

    return write_database


def defined(text):
    return sorted(re.findall(r"(?m)^define .*?@(\w+)\(", text))


def test_from_a_database_to_a_finding_across_files(database, attributor, folder):
    database(COMMANDS.items())
    before = set(folder.rglob("*"))
    assert attributor("link build -j 2 -o all.bc").err == "all.bc: 3 source files\n"
    assert set(folder.rglob("*")) - before == {folder / "all.bc"}
    found = attributor("find all.bc", 3).out
    assert re.search(r"app.c:5:\d+: warning: .*use-after-free", found)
    assert "lib/drop.c:2:" in found


def test_two_programs_clash_until_one_is_chosen(database, attributor):
    database([*COMMANDS.items(), ("tool.c", "clang-22 -o tool.o")])
    said = attributor("link build -o all.ll", 1).err
    assert re.search(r"defines 'main':\n.*app.c \(for app.o\)\n.*tool.c \(for tool.o\)\n", said)
    assert not Path("all.ll").exists()
    assert defined(attributor("link build --main app.c").out) == ["drop", "main"]
    assert defined(attributor("link build --only lib --exclude '*.c'").out) == ["_Z5sparev"]
    assert "matches 'nothing'" in attributor("link build --exclude nothing", 2).err


def test_a_file_for_two_libraries_counts_once(database, attributor):
    database(("lib/drop.c", f"clang-22 -DRELEASE=free {flag}") for flag in ("", "-fPIC"))
    assert defined(attributor("link build").out) == ["drop"]


@pytest.mark.parametrize("options", ["", "--whole-program"])
def test_from_a_program(options, attributor, shell, write):
    write(SOURCES)
    attributor(f"cc {options} clang-22 -O2 -DRELEASE=free -c app.c lib/drop.c lib/spare.cpp")
    shell("ar rcs lib.a drop.o spare.o")
    attributor(f"cc {options} clang-22 app.o lib.a -o app")
    text = attributor("link app").out
    assert defined(text) == ["drop", "main"]
    assert "DILocalVariable" in text
    shell("strip app")
    assert "does not say how it was compiled" in attributor("link app", 1).err


def test_progress_is_shown_on_a_terminal(database, write):
    write({"bin/clang": '#!/bin/sh\nsleep 2.5\nexec clang-22 "$@"\n'})
    Path("bin/clang").chmod(0o755)
    database([("tool.c", "bin/clang")])
    ours, theirs = pty.openpty()
    command = ["attributor", "link", "build", "-o", "all.ll"]
    subprocess.run(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"0 of 1 files compiled" in shown


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[{]", "compile_commands.json:1:3: error: this is not JSON"),
        ("[]", "one or more compile commands"),
        ('[{"file": "a.c"}]', 'entry 1 needs a "directory"'),
        ('[{"directory": ".", "file": "b.c", "command": "cc -c b.c"}]', "there is no such file"),
        ('[{"directory": ".", "file": "a.c", "arguments": ["cc", "a.c"]}]', "does not compile"),
    ],
)
def test_a_bad_database(text, message, attributor, write):
    write({"compile_commands.json": text, "a.c": "int f( {"})
    assert message in attributor("link -o all.ll", 1).err
    assert not Path("all.ll").exists()


def test_a_folder_without_a_database(attributor):
    assert "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON" in attributor("link", 1).err
