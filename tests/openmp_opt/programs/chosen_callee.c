/* An indirect call of two helpers that store, one of which a region calls too. */
#include "team.h"

#pragma omp begin declare target
static void add_one(int *word) { *word += 1; }
static void triple(int *word) { *word *= 3; }
#pragma omp end declare target

void run(int *out) {
  KERNEL
  for (int round = 0; round < 3; ++round) {
    (round % 2 ? triple : add_one)(&out[200]);
#pragma omp parallel for
    for (int i = 0; i < 64; ++i) {
      out[i] += out[200];
      add_one(&out[i]);
    }
  }
}
