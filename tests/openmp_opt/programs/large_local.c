/* 80,000 bytes are more than a team's shared memory, so the variable must stay on the heap. */
#include "team.h"

void run(int *out) {
  KERNEL {
    int scratch[20000];
#pragma omp parallel for
    for (int i = 0; i < 20000; ++i)
      scratch[i] = i;
    out[0] = scratch[out[1] + 5];
  }
}
