"""`--whole-program` joins what the link takes, and keeps what others need."""

import re
import shutil
from pathlib import Path

import pytest

from attributor.driver.deferred import PERMISSION

CC = "cc --whole-program --save-ir ir clang-22 -O2"
MAIN = "int part(void);\nint main(void) { return part(); }\n"


def linkages(program):
    """That of each function which the passes got at the link."""
    text = Path(f"ir/{program}.whole-program.before.ll").read_text()
    found = re.findall(r"(?m)^define (internal)?.*?@(\w+)\(", text)
    return {name: linkage or "external" for linkage, name in found}


@pytest.mark.parametrize("archiving", ["rcs", "rcsT"], ids=["plain", "thin"])
def test_archives_give_the_members_that_are_needed(archiving, attributor, shell, write):
    write(
        {
            "main.c": MAIN,
            "one/x.c": "int native(void); int part(void) { return native() + 1; }",
            "two/x.c": "int unwanted(void); int main(void) { return unwanted(); }",
            "native.c": "int called_back(void); int native(void) { return called_back(); }",
            "back.c": "int called_back(void) { return 41; }",
        }
    )
    attributor(f"{CC} -c main.c back.c")
    for name in ("one", "two"):
        attributor(f"{CC} -c {name}/x.c -o {name}/x.o")
    shell(f"clang-22 -c native.c && ar {archiving} libparts.a two/x.o one/x.o native.o back.o")
    attributor(f"{CC} main.o -L. -lparts -o program -Wl,--dependency-file=program.d")
    shell("./program", 42)
    assert linkages("program") == {
        "main": "external",
        "part": "internal",
        "called_back": "external",
    }
    inputs = Path("program.d").read_text().replace(":", " ").replace("\\", " ").split()
    assert {"main.o", "libparts.a"} <= {Path(each).name for each in inputs}
    assert all(Path(each).exists() for each in inputs)


def test_shared_libraries_keep_what_they_export_and_what_they_import(attributor, shell, write):
    hidden = '__attribute__((visibility("hidden")))'
    write(
        {
            "part.c": f"{hidden} int inner(void); int part(void) {{ return inner(); }}",
            "inner.c": "int hook(void); int inner(void) { return hook() + 2; }",
            "main.c": MAIN + "int hook(void) { return 40; } int spare(void) { return 0; }",
        }
    )
    attributor(f"{CC} -fPIC -shared part.c inner.c -o libpart.so")
    attributor(f"{CC} main.c -L. -lpart -Wl,-rpath,. -o program")
    shell("./program", 42)
    assert linkages("libpart.so") == {"part": "external", "inner": "internal"}
    assert linkages("program") == {"main": "external", "hook": "external"}
    attributor(f"{CC} main.c -L. -lpart -rdynamic -o program")
    assert linkages("program")["spare"] == "external"


@pytest.mark.parametrize("excluded", ["ALL", "other.a:lib(1).a", "other.a"])
def test_an_excluded_library_is_not_exported(excluded, attributor, shell, write):
    write({"main.c": MAIN, "a (b)/x=y.c": "int n; int part(void) { return ++n; }"})
    attributor(f"{CC} -fPIC -c 'a (b)/x=y.c'")
    shell("clang-22 -fPIC -c main.c && ar rcs 'a (b)/lib(1).a' x=y.o")
    link = f"-shared main.o 'a (b)/lib(1).a' '-Wl,--exclude-libs,{excluded}'"
    attributor(f"{CC} {link} -o ours.so")
    shell(f"clang-22 -fuse-ld=lld {link} -Wl,{PERMISSION} -o plain.so")
    ours, plain = (shell(f"nm -Dj --defined-only {each}.so").out for each in ("ours", "plain"))
    assert ours == plain


def test_a_partial_link_hides_nothing(attributor, shell, write):
    write({"main.c": MAIN, "part.c": "int part(void) { return 42; }"})
    attributor(f"{CC} -r part.c -o partial.o")
    attributor(f"{CC} main.c partial.o")
    shell("./a.out", 42)


def test_objects_that_were_assembly_on_the_way(attributor, shell, write):
    write({"main.c": MAIN, "part.c": "int part(void) { return 42; }"})
    attributor(f"{CC} -save-temps main.c part.c")
    shell("./a.out", 42)
    assert linkages("a.out") == {"main": "external", "part": "internal"}


def test_objects_for_thin_lto_stay_apart(attributor, shell, write):
    write({"main.c": MAIN, "part.c": "int part(void) { return 42; }"})
    shell("clang-22 -O2 -flto=thin -c part.c")
    attributor(f"{CC} -flto=thin main.c part.o")
    shell("./a.out", 42)
    assert linkages("a.out") == {"main": "external"}


def test_no_link_skips_the_passes_unasked(attributor, shell, write):
    write({"main.c": MAIN, "part.c": "int part(void) { return 42; }"})
    attributor(f"{CC} -fPIC -c main.c part.c")
    for linker in filter(lambda name: shutil.which(f"ld.{name}"), ("bfd", "gold", "lld")):
        link = f"clang-22 -fuse-ld={linker} -Wl,--gc-sections"
        for inputs in ("main.o part.o", "-shared part.o"):
            assert "set CMAKE_<LANG>_LINKER_LAUNCHER" in shell(f"{link} {inputs}", 1).err
        shell(f"{link} main.o part.o -Wl,--defsym=__attributor_whole_program=0 && ./a.out", 42)
    assert "'attributor cc --whole-program'" in attributor("cc clang-22 main.o part.o", 1).err
    assert attributor(f"{CC} main.o part.o -Wl,--fatal-warnings").err == ""


def test_an_unoptimised_program_links_in_silence(attributor, shell, write):
    write({"main.c": MAIN, "part.c": "int part(void) { return 42; }"})
    assert attributor("cc --whole-program clang-22 main.c part.c").err == ""
    shell("./a.out", 42)


def test_a_link_with_no_ir_says_so(attributor, shell, write):
    write({"main.c": "int main(void) { return 0; }"})
    shell("clang-22 -c main.c")
    assert "a.out: warning: no input has IR" in attributor(f"{CC} main.o").err


def test_a_build_system_gets_one_answer_about_the_linker(attributor, shell):
    assert attributor(f"{CC} -Wl,--version") == shell("clang-22 -O2 -Wl,--version")
