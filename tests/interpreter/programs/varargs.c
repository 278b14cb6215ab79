// Structs that travel in registers while there are enough, and aligned on the stack after that.
#include <stdarg.h>
#include <stdio.h>

struct __attribute__((aligned(16))) words { long a, b; };
struct __attribute__((aligned(16))) reals { double a, b; };
struct mixed { long a; double b; };

static void show(int count, ...) {
  va_list list;
  va_start(list, count);
  while (count--) {
    int number = va_arg(list, int);
    struct words w = va_arg(list, struct words);
    struct reals r = va_arg(list, struct reals);
    struct mixed m = va_arg(list, struct mixed);
    printf("%d %ld %ld %g %g %ld %g\n", number, w.a, w.b, r.a, r.b, m.a, m.b);
  }
  vprintf("%d %g %Lg %s\n", list);
  va_end(list);
}

int main(void) {
  struct words w = {1, 2};
  struct reals r = {3, 4};
  struct mixed m = {5, 6};
  show(0, 7, 8.0, 9.0L, "end");
  show(1, 10, w, r, m, 7, 8.0, 9.0L, "end");
  show(3, 10, w, r, m, 11, w, r, m, 12, w, r, m, 7, 8.0, 9.0L, "end");
}
