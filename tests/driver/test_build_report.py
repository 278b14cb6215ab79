import json
from pathlib import Path

import pytest

HEADER = """void free(void *);
static inline void drop(void *p) {
  free(p);
  free(p);
}
"""


@pytest.fixture
def entries(attributor, write):
    sources = {
        f"{name}.c": f'#include "drop.h"\nvoid {name}(void) {{ drop(__builtin_malloc(1)); }}'
        for name in "ab"
    }
    write({"drop.h": HEADER, **sources})
    for names in ("a.c b.c", "a.c"):
        assert attributor(f"cc --report report clang-22 -O2 -c {names}").err == ""
    return sorted(Path("report").iterdir())


def test_each_module_has_one_entry_and_a_header_s_finding_counts_once(entries, attributor):
    first, second = (json.loads(path.read_text()) for path in entries)
    assert (first["subject"], first["output"], second["subject"]) == ("a.c", "a.o", "b.c")
    assert [(each["rule"], each["line"]) for each in first["findings"]] == [("double-free", 4)]
    assert first["seconds"]["attributor"] > 0
    summary = attributor("cc --report report").out
    assert summary.count("drop.h:4:3: warning") == 1
    assert f"2 modules, {2 * len(first['remarks'])} remarks, 1 finding," in summary


def test_a_report_changes_no_object(entries, attributor, llvm):
    reported = llvm.run("llvm-objdump-22", "--disassemble", "--reloc", "--syms", "a.o")
    attributor("cc clang-22 -O2 -c a.c")
    assert llvm.run("llvm-objdump-22", "--disassemble", "--reloc", "--syms", "a.o") == reported


def test_reports_that_cannot_be_read(attributor, write):
    write({"damaged/a.report.json": "{", "newer/a.report.json": '{"format_version": 2}'})
    assert "damaged" in attributor("cc --report damaged", 1).err
    assert "its format is 2" in attributor("cc --report newer", 1).err
    assert "there is no report here" in attributor("cc --report .", 1).err
