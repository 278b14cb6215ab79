/* Once a region has nested another, the runtime serialises all later ones. */
#include "team.h"

void run(int *out) {
  KERNEL {
    out[200] = 1;
#pragma omp parallel for
    for (int i = 0; i < 32; ++i) {
#pragma omp parallel for firstprivate(i)
      for (int j = 0; j < 2; ++j)
        out[i * 2 + j] = j + 1;
    }
#pragma omp parallel for
    for (int i = 0; i < 64; ++i)
      out[64 + i] += out[i];
  }
}
