"""`attributor run`."""

import io
import os

import pytest

from attributor.cli import main

MODULE = """declare i32 @puts(ptr)
define i32 @main(i32 %count, ptr %words) {
  %at = getelementptr ptr, ptr %words, i64 1
  %word = load ptr, ptr %at
  %n = call i32 @puts(ptr %word)
  ret i32 %count
}
define i8 @swap(ptr %p, i8 %new) {
  %old = load i8, ptr %p
  store i8 %new, ptr %p
  ret i8 %old
}
define void @spin() {
  br label %l
l:
  br label %l
}
"""


@pytest.mark.parametrize(
    ("words", "status", "out", "err"),
    [
        ("hello", 2, "hello\n", ""),
        ("", 1, "", "m.ll:5:3: error: undefined behaviour (null-pointer): a read through null"),
        ("-f swap -- hex:ff02 -2", 0, "i8 -1\nbuffer0: fe 02\n", ""),
        ("-f swap text: poison --trace", 0, "i8 0\nbuffer0: ??\n", "%old is 0 at"),
        ("-f swap zeros:1 1 --threads 2", 1, "", "error: race: nothing orders"),
        ("-f spin", 1, "", "error: the program never ends"),
        ("-f spin --max-steps 5", 1, "", "out of steps"),
        ("-f swap null", 2, "", "takes 2 and not 1 arguments"),
        ("-f swap null 256", 2, "", "argument 1 has type i8: give an integer, not '256'"),
        ("-f swap @none 1", 1, "", "has no global named @none"),
        ("--threads 0", 2, "", "at least 1"),
        ("-f spin --threads 1025", 2, "", "at most 1024"),
    ],
)
def test_run(tmp_path, capsys, words, status, out, err):
    (tmp_path / "m.ll").write_text(MODULE)
    assert main(["run", str(tmp_path / "m.ll"), *words.split()]) == status
    printed = capsys.readouterr()
    assert printed.out == out
    assert err in printed.err if err else not printed.err


def test_a_refused_allocation_is_noted(tmp_path, capsys):
    (tmp_path / "m.ll").write_text("""
    declare ptr @malloc(i64)
    define i32 @main() {
      %p = call ptr @malloc(i64 1000000000)
      ret i32 0
    }""")
    assert main(["run", str(tmp_path / "m.ll")]) == 0
    assert "beyond the interpreter" in capsys.readouterr().err


COPIER = r"""
#include <assert.h>
#include <stdio.h>
extern int unknown_variable;
int unknown_function(void);
int main(int count, char **words) {
  FILE *old = fopen("old", "r"), *new = fopen("new", "w");
  for (int c; (c = getchar()) != EOF || (c = getc(old)) != EOF;)
    putchar(c), putc(c, new);
  remove("old");
  char fault = count > 1 ? words[1][0] : 0;
  assert(fault != 'a');
  return fault == 'v' ? unknown_variable : fault == 'f' ? unknown_function() : 0;
}
"""


@pytest.mark.parametrize(
    ("words", "status", "err", "files"),
    [
        ("", 0, "were not saved: --write-files applies them", {"old": "stored"}),
        ("--write-files", 0, "", {"new": "typed, stored"}),
        ("a --write-files", 134, "int main(int, char **): Assertion `fault != 'a'' failed.", None),
        ("v --write-files", 1, "a read of @unknown_variable, which has no definition", None),
        ("f --write-files", 1, "a call of @unknown_function, which has no body", None),
    ],
)
def test_a_program_with_input_and_files(
    llvm, tmp_path, monkeypatch, capsys, words, status, err, files
):
    text = llvm.run("clang-22", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-", stdin=COPIER)
    (tmp_path / "m.ll").write_text(text)
    (folder := tmp_path / "files").mkdir()
    (folder / "old").write_text("stored")
    monkeypatch.chdir(folder)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"typed, ")))
    assert main(["run", "../m.ll", *words.split()]) == status
    printed = capsys.readouterr()
    assert printed.out == "typed, stored"
    assert err in printed.err if err else not printed.err
    assert {path.name: path.read_text() for path in folder.iterdir()} == (
        files or {"old": "stored"}
    )


@pytest.fixture
def run_c(llvm, tmp_path, monkeypatch):
    """Run statements with --write-files, in a folder with a private file and a link to it."""

    def run(statements):
        headers = ("stdio", "fcntl", "unistd", "sys/stat", "sys/ioctl")
        source = "".join(f"#include <{name}.h>\n" for name in headers)
        source += f"int main(void) {{ struct stat s; {statements}; }}"
        text = llvm.run("clang-22", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-", stdin=source)
        (tmp_path / "m.ll").write_text(text)
        return main(["run", "m.ll", "--write-files"])

    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept").write_text("stored")
    (tmp_path / "kept").chmod(0o600)
    os.utime("kept", (5, 77))
    (tmp_path / "link").symlink_to("kept")
    return run


@pytest.mark.parametrize(
    "call", ['unlink("link")', 'rename("link", "x")', 'rename("m.ll", "link")']
)
def test_a_change_to_a_link_leaves_the_file_behind_it(run_c, tmp_path, capsys, call):
    assert run_c(call) == 1
    assert "link, which is a symbolic link" in capsys.readouterr().err
    assert (tmp_path / "kept").read_text() == "stored"


def test_a_private_file_stays_private(run_c):
    assert run_c('rename("kept", "moved"); open("made", O_CREAT | O_WRONLY, 0600)') == 0
    assert [os.stat(name).st_mode & 0o777 for name in ("moved", "made")] == [0o600, 0o600]


def test_what_a_program_learns_of_the_hosts_files(run_c, capsys):
    os.mkfifo("pipe")  # it has no writer, so reading it would never end
    run_c(r"""
        stat("link", &s), printf("%o %ld ", s.st_mode, s.st_mtime);
        lstat("link", &s), printf("%d ", S_ISLNK(s.st_mode));
        stat("pipe", &s), printf("%d ", S_ISFIFO(s.st_mode));
        printf("%d %d %d", access("kept", R_OK), access("kept", X_OK), ioctl(0, TIOCGWINSZ, &s))
    """)
    assert capsys.readouterr().out == "100600 77 1 1 0 -1 -1"
