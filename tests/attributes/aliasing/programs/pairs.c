/* Prints the line of each pair that a run passes, and whether its pointers alias just then. */
#include "pairs.h"
#include <stdint.h>
#include <stdio.h>

void pair(const void *a, const void *b, size_t size_a, size_t size_b, int aliases, int line) {
  uintptr_t x = (uintptr_t)a, y = (uintptr_t)b;
  int overlaps = x < y + (size_b ? size_b : 1) && y < x + (size_a ? size_a : 1);
  fprintf(stderr, "%d %d\n", line, a && b && overlaps);
}
