"""What real compilers write goes through the pass, and still builds and does the same."""

import subprocess
from pathlib import Path

import pytest

from attributor import parse_module, run_passes
from benchmarks import csmith

C = r"""
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct box { long a, b, c; };
static jmp_buf back;
static int calls;

static int twice(int x) { calls++; return 2 * x; }
static int negate(int x) { return -x; }
static int (*const operations[])(int) = {twice, negate};
static long change_copy(struct box box) { box.a += 5; return box.a + box.c; }
static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void leave(int code) { longjmp(back, code); }

static int sum(int count, ...) {
  va_list rest;
  int total = 0;
  va_start(rest, count);
  while (count--) total += *va_arg(rest, int *);
  va_end(rest);
  return total;
}

int main(int argc, char **argv) {
  struct box box = {1, 2, argc};
  int *numbers = malloc(3 * sizeof(int)), sorted[3];
  for (int i = 0; i < 3; i++) numbers[i] = operations[(i + argc) % 2](i + 4);
  memcpy(sorted, numbers, sizeof sorted);
  free(numbers);
  qsort(sorted, 3, sizeof(int), order);
  long changed = change_copy(box);
  printf("%ld %ld %d %d\n", changed, box.a, sum(2, sorted, sorted + 2), calls);
  volatile int tries = 0;
  if (setjmp(back) < 3) leave(++tries);
  printf("%d\n", tries);
}
"""

CXX = r"""
extern "C" int printf(const char *, ...);

namespace {
struct Guard { int id; ~Guard() { printf("leave %d\n", id); } };
struct Shape { virtual ~Shape() {} virtual int area() const = 0; };
struct Square : Shape {
  int side;
  explicit Square(int side) : side(side) { if (side < 0) throw side; }
  int area() const override { return side * side; }
};
int quiet(int x) { return x + 1; }
int measure(int side) {
  Guard guard{quiet(side)};
  Shape *shape = new Square(side);
  int area = shape->area();
  delete shape;
  return area;
}
int rethrow(int side) {
  try { return measure(side); } catch (char) { return 0; } catch (...) { printf("seen\n"); throw; }
}
}

template <class F> int apply(F f, int x) { return f(x); }

int main(int argc, char **) {
  int total = 0;
  for (int side : (int[]){3, -argc})
    try { apply([&](int x) { return total += rethrow(x); }, side); } catch (int bad) { printf("bad %d\n", bad); }
  printf("%d\n", total);
}
"""

RUST = """
trait Shape { fn area(&self) -> u32; }
struct Square(u32);
impl Shape for Square { fn area(&self) -> u32 { self.0 * self.0 } }
impl Drop for Square { fn drop(&mut self) { println!("drop {}", self.0) } }

fn main() {
    let shapes: [Box<dyn Shape>; 2] = [Box::new(Square(2)), Box::new(Square(3))];
    let caught = std::panic::catch_unwind(|| {
        let _held = Square(4);
        std::panic::resume_unwind(Box::new(1))
    });
    println!("{} {}", shapes[0].area() + shapes[1].area(), caught.is_err());
}
"""

DEVICE_RUNTIME = Path("/usr/lib/llvm-19/lib/libomptarget-amdgpu-gfx90a.bc")


def after_the_pass(text):
    module = parse_module(text)
    run_passes(module, "attributor")
    assert module.text() != text
    return module.text()


def output_of(program):
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("version", [19, 22])
@pytest.mark.parametrize(
    ("driver", "language", "source"), [("clang", "c", C), ("clang++", "c++", CXX)], ids=["c", "c++"]
)
def test_clang(driver, language, source, version, llvm, tmp_path):
    clang, program = f"{driver}-{version}", tmp_path / "program"
    flags = f"-w -g -O1 -Xclang -disable-llvm-passes -S -emit-llvm -x {language} - -o -"
    text = llvm.run(clang, *flags.split(), stdin=source)

    def printed(module):
        llvm.run(clang, "-O2", "-x", "ir", "-", "-o", program, stdin=module)
        return output_of(program)

    ours = after_the_pass(text)
    # Invalid debug info would be dropped, with no more than a warning.
    assert "!DISubprogram" in llvm.verify(ours, version)
    assert printed(ours) == printed(text) != ""


def test_rustc(llvm, tmp_path):
    program, source = tmp_path / "program", tmp_path / "program.ll"
    flags = "-g -Copt-level=1 -Cno-prepopulate-passes -Ccodegen-units=1 -Cprefer-dynamic"
    llvm.run(
        "rustc", *flags.split(), f"--emit=llvm-ir={source}", "--out-dir", tmp_path, "-", stdin=RUST
    )
    library = Path(llvm.run("rustc", "--print", "target-libdir").strip())
    standard = next(library.glob("libstd-*.so"))
    ours = after_the_pass(source.read_text())
    llvm.run(
        "clang-22",
        "-w",
        "-O2",
        standard,
        f"-Wl,-rpath,{library}",
        "-x",
        "ir",
        "-",
        "-o",
        program,
        stdin=ours,
    )
    assert output_of(program) == "drop 4\n13 true\ndrop 2\ndrop 3\n"


def test_opt_19_accepts_part_of_its_device_runtime_back(llvm):
    if not DEVICE_RUNTIME.exists():
        pytest.skip("libomp-19-dev is not installed")
    # What a kernel with a parallel region needs. The whole runtime takes half a minute.
    part = ["--recursive", "--rfunc=^__kmpc_(target_|parallel_51|barrier)|^omp_get_", "--rglob=."]
    module = parse_module(llvm.run("llvm-extract-19", "-S", *part, DEVICE_RUNTIME))
    assert run_passes(module, "attributor").remarks
    assert "@__kmpc_target_init(" in llvm.verify(module.text(), 19)


@pytest.mark.parametrize("seed", [1, 2, 5])
def test_csmith(seed, llvm):
    llvm.need(*csmith.TOOLS)
    if not csmith.INCLUDE.exists():
        pytest.skip("libcsmith-dev is not installed")
    outcome = csmith.check(seed)
    assert outcome.verdict == "same", outcome.detail
