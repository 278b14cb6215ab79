/* After a region whose `if` clause is false, the runtime serialises the later ones too. */
#include "team.h"

void run(int *out) {
  KERNEL {
    out[200] = 3;
#pragma omp parallel for if (out[255])
    for (int i = 0; i < 32; ++i)
      out[i] += i + 1;
#pragma omp parallel for
    for (int i = 32; i < 64; ++i)
      out[i] += i + 1;
  }
}
