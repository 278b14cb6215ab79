/* The runtime starts a dynamic schedule with two barriers of its own. In SPMD mode they are for the
 * whole block, so the threads that `num_threads` leaves out run ahead of the others. */
#include "../team.h"

void run(int *out) {
  KERNEL {
#pragma omp parallel for schedule(dynamic) CLAUSE
    for (int i = 0; i < 16; ++i)
      out[i] = i + 1;
    out[100] = out[15];
#pragma omp parallel for
    for (int i = 0; i < 32; ++i)
      out[32 + i] = out[100] + i;
  }
}
