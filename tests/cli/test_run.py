"""`attributor run`."""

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
