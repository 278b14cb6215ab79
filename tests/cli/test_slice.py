"""`attributor slice`."""

import re

import pytest

SOURCE = """\
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
int input(void) __attribute__((const));
void use(int);
static int limit = 3;                             // limit
static int twice(int n) {                         // twice
  return n + n;                                   // sum
}
struct pair { int left, right; };
static struct pair *make(void) {
  struct pair *made = malloc(sizeof *made);       // allocate
  made->left = 1;                                 // left
  made->right = 2;                                // right
  return made;                                    // made
}
static void raise_limit(void) {
  limit = 9;                                      // raised
}
static int first(int count, ...) {
  va_list all;
  va_start(all, count);
  return va_arg(all, int);
}
static int order(const void *a, const void *b) {
  return *(int *)a - *(int *)b;                   // order
}
void calls(void) {
  int a = 1;                                      // a
  int b = 2;                                      // b
  int c = twice(a);                               // c
  int d = twice(b);                               // d
  use(c);                                         // use_c
  use(d);                                         // use_d
}
void branches(void) {
  int x = 0;                                      // overwritten
  int y = input();                                // y
  x = 1;                                          // x
  if (y)                                          // test
    x = 2;                                        // maybe
  use(x);                                         // use_x
  x = 3;                                          // later
}
void heap(void) {
  struct pair *p = make();                        // p
  int got = p->right;                             // got
  use(got);                                       // use_right
  int copy, original = 5;                         // original
  memcpy(&copy, &original, sizeof copy);          // copy
  use(copy);                                      // use_copy
}
void globals(void) {
  limit = 4;                                      // lowered
  use(limit);                                     // use_lowered
  raise_limit();                                  // raise
  use(limit);                                     // use_raised
}
void libraries(void) {
  int passed = 6;                                 // passed
  use(first(1, passed));                          // use_variadic
  int row[2];
  row[1] = 7;                                     // element
  qsort(row, 2, sizeof *row, order);              // sort
  use(row[0]);                                    // use_sorted
}
"""
LINES = {
    found[1]: number
    for number, line in enumerate(SOURCE.splitlines(), 1)
    if (found := re.search(r"// (\w+)", line))
}


@pytest.fixture
def sliced(cli, llvm, tmp_path):
    (tmp_path / "t.c").write_text(SOURCE)
    llvm.run("clang-22", "-g", "-S", "-emit-llvm", "t.c", "-o", "t.ll")

    def tags(tag, flags=""):
        return set(re.findall(r"// (\w+)", cli(f"slice t.ll t.c:{LINES[tag]} {flags}").out))

    return tags


def test_calls_and_returns_match(sliced):
    assert sliced("use_c") == {"a", "c", "twice", "sum", "use_c"}
    assert sliced("b", "--forward --without unknown") == {"b", "d", "twice", "sum", "use_d"}
    assert sliced("sum") == {"a", "b", "c", "d", "twice", "sum"}


def test_branches_count_and_overwritten_stores_do_not(sliced):
    assert sliced("use_x") == {"y", "x", "test", "maybe", "use_x"}
    assert sliced("use_x", "--without control") == {"x", "maybe", "use_x"}
    assert sliced("y", "--forward --without unknown") == {"y", "test", "maybe", "use_x"}


def test_memory_is_followed_by_field_through_wrappers_and_copies(sliced):
    assert sliced("use_right") == {"allocate", "right", "made", "p", "got", "use_right"}
    assert sliced("use_right", "--without addresses,control") == {"right", "got", "use_right"}
    assert sliced("use_copy") == {"original", "copy", "use_copy"}
    assert sliced("use_lowered") == {"lowered", "use_lowered"}
    assert sliced("use_raised") == {"lowered", "raise", "raised", "use_raised"}


def test_depth_counts_lines(sliced):
    assert sliced("use_x", "--depth 0") == {"use_x"}
    assert sliced("use_x", "--depth 1") == {"x", "maybe", "use_x"}
    assert sliced("use_x", "--depth 2") == {"x", "test", "maybe", "use_x"}


def test_variadic_arguments_and_callbacks(sliced):
    assert "passed" in sliced("use_variadic")
    assert {"element", "sort", "order"} <= sliced("use_sorted")


def test_each_line_is_shown_with_its_place(sliced, cli):
    assert cli(f"slice t.ll t.c:{LINES['a']}").out.startswith(f"t.c:{LINES['a']}: int a = 1;")


def test_errors(sliced, cli, llvm):
    llvm.run("clang-22", "-S", "-emit-llvm", "t.c", "-o", "bare.ll")
    for line, message in [
        ("t.ll t.c:10", "t.ll has no code at t.c:10; the nearest is at t.c:8"),
        ("t.ll other.c:8", "t.ll has no code from other.c; it has t.c"),
        ("bare.ll t.c:8", "bare.ll has no debug info; compile it with -g"),
        ("t.ll t.c:8 --depth=-1", "--depth must be 0 or more"),
        ("t.ll t.c", "a line is SOURCE:LINE"),
        ("t.ll t.c:8 --without data", "--without takes control, addresses, unknown, not 'data'"),
    ]:
        assert message in cli(f"slice {line}", status=2).err


@pytest.fixture
def lines_of(cli, llvm, tmp_path):
    def numbers(source, line, flags=""):
        (tmp_path / "u.c").write_text(source)
        llvm.run("clang-22", "-g", "-S", "-emit-llvm", "u.c", "-o", "u.ll")
        out = cli(f"slice u.ll u.c:{line} {flags}").out
        return {int(each) for each in re.findall(r"^u\.c:(\d+):", out, re.MULTILINE)}

    return numbers


def test_unknown_code_may_copy_one_escaped_object_to_another(lines_of):
    source = """int from, to; void copy(void); int f(void) {
      from = 1;
      copy();
      return to; }"""
    assert {2, 3} <= lines_of(source, 4)
    assert {3, 4} <= lines_of(source, 2, "--forward")


@pytest.mark.parametrize(
    "between", ["while (!ready);", "while (!flag);", "__sync_synchronize();", "await();"]
)
def test_another_thread_may_write_where_a_function_synchronises(lines_of, between):
    source = f"""static int data; static _Atomic int ready; static volatile int flag;
    static void await(void) {{ while (!ready); }}
    void writer(void) {{ data = 2; }}
    int reader(void) {{ data = 1;
      {between}
      return data; }}"""
    assert {3, 4} <= lines_of(source, 6)
    assert 3 not in lines_of(source.replace(f"      {between}", ""), 6)


def test_a_handler_may_write_before_a_volatile_load(lines_of):
    source = """static volatile int flag; void handler(void) { flag = 1; }
    int f(void) { flag = 0;
      return flag; }"""
    assert lines_of(source, 3) == {1, 2, 3}


@pytest.mark.parametrize("copy", ["strdup(old)", "realloc(old, 9)"])
def test_a_new_block_holds_what_its_allocation_copied(lines_of, copy):
    source = f"""#include <stdlib.h>
    #include <string.h>
    int f(void) {{ char *old = calloc(2, 1);
      old[0] = 5;
      char *new = {copy};
      char first = new[0];
      return first; }}"""
    assert {4, 5} <= lines_of(source, 7, "--without addresses,unknown")


def test_a_library_reads_and_writes_through_the_pointers_that_it_loads(lines_of):
    source = """#include <stdarg.h>
    #include <stdio.h>
    #include <string.h>
    static int size(int n, ...) { va_list all; va_start(all, n); return vprintf("%s", all); }
    int printed(void) { char text[2], *start = text;
      text[0] = 0;
      return size(1, start); }
    int split(void) { char text[4] = "a,b", *rest = text;
      strsep(&rest, ",");
      return text[1]; }"""
    assert 6 in lines_of(source, 7, "--without unknown")
    assert 9 in lines_of(source, 10, "--without unknown")
