/* A one-shot allocator over static storage. */
#include <stdio.h>
static int pool[4];
__attribute__((malloc, noinline)) static void *grab(void) { return pool; }
__attribute__((noinline)) static void show(int *p) { printf("%d\n", *p); }
int main(int argc, char **argv) {
  int *p = grab();
  *p = argc + 6;
  show(p);
}
