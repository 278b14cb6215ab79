/* With `noalias` on `state`, LLVM removes the first store, which `main` reads after the jump. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
static jmp_buf way_out;
volatile int fails = 1;
__attribute__((noinline)) static void check(void) {
  if (fails)
    longjmp(way_out, 1);
}
__attribute__((noinline)) static void work(char *state) {
  *state = 1;
  check();
  *state = 2;
}
__attribute__((malloc)) char *strdup(const char *);
int main(int argc, char **argv) {
  char *state = strdup("x");
  if (!setjmp(way_out))
    work(state);
  printf("%d\n", *state);
}
