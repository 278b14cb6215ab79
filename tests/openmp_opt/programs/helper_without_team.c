/* One helper stores for a kernel with a region, and for one whose other threads leave. */
#include "team.h"

#pragma omp begin declare target
static int count(int *out) {
  out[200] += 1;
  return out[200];
}
#pragma omp end declare target

void run(int *out) {
  KERNEL out[201] = count(out);
  KERNEL {
    int seen = count(out);
#pragma omp parallel for firstprivate(seen)
    for (int i = 0; i < 64; ++i)
      out[i] = seen + i;
  }
}
