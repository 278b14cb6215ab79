/* Whether a store hits a local variable or shared memory is decided at run time. */
#include "team.h"

void run(int *out) {
  KERNEL
  for (int round = 0; round < 2; ++round) {
    int mine = 1;
    int *word = out[200] ? &mine : &out[200];
    *word += 5;
    int amount = mine;
#pragma omp parallel for firstprivate(amount)
    for (int i = 0; i < 64; ++i)
      out[i] += amount + out[200];
  }
}
