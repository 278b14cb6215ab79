"""What only the linker sees works under `--whole-program` as it does without."""

import pytest

CC = "cc --whole-program clang-22 -O2"
RETURNS_N = "int n; int main(void) { return n; }"
# Each has `main.c`, `part.c`, and flags for the link. The program's status is 42.
PROGRAMS = {
    "wrap": (
        "int part(void); int main(void) { return part(); }\n"
        "int __real_part(void); int __wrap_part(void) { return __real_part() + 2; }",
        "int part(void) { return 40; }",
        "-Wl,--wrap=part",
    ),
    "defsym": (
        "int other(void); int main(void) { return other(); }",
        "int part(void) { return 42; }",
        "-Wl,--defsym=other=part",
    ),
    "a section that the loader reads": (
        RETURNS_N,
        "extern int n; static void set(void) { n = 42; }\n"
        'void (*hook)(void) __attribute__((section(".init_array"))) = set;',
        "",
    ),
    "the bounds of a section": (
        "extern int __start_table[]; int main(void) { return *__start_table; }",
        'static int entry __attribute__((used, section("table"))) = 42;',
        "-Wl,--gc-sections",
    ),
    "a name in inline assembly": (
        'extern int n; int main(void) { asm volatile("movl $42, n(%%rip)" ::: "memory");'
        " return n; }",
        "int n;",
        "",
    ),
    "a name in a file's assembly": (
        'asm(".text; .globl main; main: jmp part");',
        "int part(void) { return 42; }",
        "",
    ),
    "a version script": (
        "void *dlsym(void *, const char *); int inner(void) { return 2; }\n"
        'int main(void) { return dlsym(0, "inner") ? 1 : ((int (*)(void))dlsym(0, "part"))(); }',
        "int inner(void); int part(void) { return inner() + 40; }",
        "-rdynamic -Wl,--version-script=versions",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_with(name, attributor, shell, write):
    main, part, flags = PROGRAMS[name]
    if "asm" in main and not shell("clang-22 -dumpmachine").out.startswith("x86_64"):
        pytest.skip("its assembly is for x86-64")
    write({"main.c": main, "part.c": part, "versions": "{ global: part; absent; local: inner; };"})
    attributor(f"{CC} main.c part.c {flags}")
    shell("./a.out", 42)


def test_a_member_that_only_dead_code_needs_still_runs_its_constructor(attributor, shell, write):
    write(
        {
            "main.c": RETURNS_N + "extern int anchor; int *pulls_it_in = &anchor;",
            "native.c": "extern int n; int anchor;\n"
            "__attribute__((constructor)) static void set(void) { n = 42; }",
        }
    )
    shell("clang-22 -c native.c && ar rcs native.a native.o")
    attributor(f"{CC} main.c native.a")
    shell("./a.out", 42)
