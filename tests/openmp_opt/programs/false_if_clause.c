/* A region whose `if` clause is false runs once, not once a thread. */
#include "team.h"

void run(int *out) {
  KERNEL {
    out[200] = 3;
#pragma omp parallel for if (out[200] > 5)
    for (int i = 0; i < 64; ++i)
      out[i] += i + 1;
  }
}
