#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include "calls.h"

TARGET(private_copied) TARGET(private_grown) TARGET(private_aligned)
TARGET(private_a) TARGET(private_b) TARGET(private_other) TARGET(private_key) TARGET(private_context)
TARGET(before) TARGET(searched) TARGET(private_at_exit) TARGET(private_on_exit)

struct entry { long key; fn run, other; };
struct context { fn run; long rest[3]; }; // LLVM would copy a lone pointer as a number

static int by_key(const void *a, const void *b) {
  return ((struct entry *)a)->key - ((struct entry *)b)->key;
}
static int with_context(const void *a, const void *b, void *context) {
  CALL(((struct context *)context)->run); // exact
  return by_key(a, b);
}
static int find(const void *key, const void *element) {
  CALL(((struct entry *)key)->run); // exact
  return by_key(key, element);
}
static fn last;
static void at_end(void) { CALL(last); } // exact
static void on_end(int status, void *context) { CALL(((struct context *)context)->run); } // exact

int main(int argc, char **argv) {
  struct context from = {private_copied}, a, b, c;
  bcopy(&from, &a, sizeof a);
  mempcpy(&b, &a, sizeof a);
  CALL(((struct context *)memmove(&c, &b, argc * sizeof b))->run); // exact

  fn *array = malloc(sizeof *array);
  array[0] = private_grown;
  array = reallocarray(array, 100, sizeof *array);
  CALL(array[0]); // exact
  free(array);

  void *aligned;
  if (posix_memalign(&aligned, 64, 64)) return 1;
  memset(aligned, 0, 64 * argc);
  *(fn *)aligned = private_aligned;
  CALL(*(fn *)aligned); // exact

  struct entry table[2], key;
  table[0].key = 2, table[0].run = private_a, table[0].other = private_other;
  table[1].key = 1, table[1].run = private_b, table[1].other = private_other;
  key.key = 2, key.run = private_key;
  qsort(table, 2, sizeof *table, by_key);
  struct context context;
  context.run = private_context;
  qsort_r(table, 2, sizeof *table, with_context, &context);
  for (volatile int i = 0; i < 2; i++) CALL(table[i].run); // exact
  CALL(table[0].run);
  static struct entry sorted[] = {{1, before}, {2, searched}};
  CALL(((struct entry *)bsearch(&key, sorted, 2, sizeof *sorted, find))->run);

  static struct context at_the_end = {private_on_exit};
  last = private_at_exit;
  atexit(at_end);
  on_exit(on_end, &at_the_end);
}
