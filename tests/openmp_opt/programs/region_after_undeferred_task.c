/* Clang runs a task whose `if` clause is false inline, between two calls of the runtime. */
#include "team.h"

void run(int *out) {
  KERNEL {
#pragma omp parallel for
    for (int i = 0; i < 32; ++i) {
#pragma omp task if (0) firstprivate(i)
      out[i] = i + 1;
    }
#pragma omp parallel for
    for (int i = 0; i < 64; ++i)
      out[64 + i] += out[i] + 1;
  }
}
