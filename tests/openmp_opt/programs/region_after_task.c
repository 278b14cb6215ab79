/* A task has the same effect on later regions as a nested region. */
#include "team.h"

void run(int *out) {
  KERNEL {
    out[200] = 1;
#pragma omp parallel for
    for (int i = 0; i < 32; ++i) {
#pragma omp task firstprivate(i)
      out[i] = i + 1;
    }
#pragma omp parallel for
    for (int i = 0; i < 64; ++i)
      out[64 + i] += out[i] + 1;
  }
}
