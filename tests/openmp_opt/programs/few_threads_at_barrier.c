/* In SPMD mode this barrier would pair with the one at which the idle threads wait. */
#include "team.h"

void run(int *out) {
  KERNEL {
    out[200] = 1;
#pragma omp parallel num_threads(4)
    {
#pragma omp for
      for (int i = 0; i < 8; ++i)
        out[i] = i + 1;
#pragma omp for
      for (int i = 0; i < 8; ++i)
        out[8 + i] = out[7 - i];
    }
    out[201] = out[15];
  }
}
