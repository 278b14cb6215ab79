// Uses the interpreter's C and C++ runtime. The output must equal that of a native build.
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Noisy {
  const char *name;
  Noisy(const char *name) : name(name) { printf("+%s ", name); }
  ~Noisy() { printf("-%s ", name); }
};
Noisy outer("global");

struct Base {
  virtual int code() { return 1; }
  virtual ~Base() { puts("gone"); }
};
struct Derived : Base {
  int code() override { return 2; }
};
struct Big {
  long parts[4];
};

__attribute__((noinline)) void fail(int kind) {
  Noisy local("local");
  static Noisy once("static");
  if (kind == 0) throw 42;
  if (kind == 1) throw Derived();
  if (kind == 2) throw "text";
  try {
    throw 2.5;
  } catch (...) {
    throw;
  }
}

__attribute__((noinline)) double total(int count, ...) {
  va_list list, copy;
  va_start(list, count);
  va_copy(copy, list);
  double sum = va_arg(copy, int);
  while (count--) {
    sum += va_arg(list, int);
    sum += va_arg(list, double);
  }
  sum += va_arg(list, Big).parts[3];
  va_end(copy);
  va_end(list);
  return sum;
}

int main(int count, char **) {
  for (int kind = 0; kind < 4; kind++) {
    try {
      fail(kind);
    } catch (int number) {
      printf("int %d\n", number);
    } catch (Base &base) {
      printf("class %d\n", base.code());
    } catch (double number) {
      printf("double %g\n", number);
    } catch (const char *text) {
      puts(text);
    }
  }
  Base *object = new Derived;
  printf("%d %.2f\n", object->code(), total(2, 1, 0.5, 2, 0.25, Big{{1, 2, 3, 4}}));
  delete object;

  char *text = (char *)calloc(8, count);
  strcpy(text, "abc");
  text = (char *)realloc(text, 64);
  strcat(text, "defc");
  memmove(text + 1, text, 3);
  char *twin = strdup(text), sized[count + 5];
  int needed = snprintf(sized, sizeof sized, "%s!", twin);
  printf("%s %d %zu %d %d %s %s\n", sized, needed, strlen(text), strcmp(text, "b") < 0,
         memcmp(text, twin, 4), strchr(text, 'c'), strrchr(text, 'c'));
  free(twin);
  free(text);

  printf("[%5d|%-5d|%05d|%+d|%.3d|%#x|%#o|%hhu|%lld|%c|%.2s|%*d|%%]\n", 1, 2, -3, 4, 5, 255, 8, 257,
         -1LL, 'x', "xyz", -3, 7);
  long double third = count / 3.0L;
  printf("[%8.3f|%e|%g|%f] %.17g\n", sqrt(2.0 * count), 12345.678, 1e-5, floor(-0.5 * count),
         (double)((third - (double)third) * 1e17L));
  fprintf(stdout, "%d", count);
  fputs("to a stream", stdout);
  fputs("elsewhere", stderr);
  atexit([] { putchar('.'); });
  exit(0);
}
