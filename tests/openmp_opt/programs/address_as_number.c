/* A local variable's address goes through an integer and back. */
#include "team.h"

void run(int *out) {
  KERNEL {
    int mine = 1;
    long distance = (char *)&mine - (char *)out;
    *(int *)((long)out + distance) += 4;
    int amount = mine;
#pragma omp parallel for firstprivate(amount)
    for (int i = 0; i < 64; ++i)
      out[i] = amount;
  }
}
