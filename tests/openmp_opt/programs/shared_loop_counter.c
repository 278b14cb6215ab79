/* The sequential loop's counter is in shared memory, and a callee advances it. */
#include "team.h"

#pragma omp begin declare target
static int advance(int *counter) { return ++*counter; }
#pragma omp end declare target

void run(int *out) {
  KERNEL {
    while (out[200] < 4) {
      out[210 + out[200]] = out[200] + 1;
      if (advance(&out[200]) % 2)
        continue;
#pragma omp parallel for
      for (int i = 0; i < 64; ++i)
        out[i] += out[200];
    }
  }
}
