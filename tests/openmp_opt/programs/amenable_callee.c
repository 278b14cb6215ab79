/* A callee that every thread may run can still open regions, even nested ones. */
#include "team.h"

#pragma omp begin declare target
#pragma omp begin assumes ext_spmd_amenable
void fill(int *out) {
#pragma omp parallel for
  for (int i = 0; i < 32; ++i) {
#pragma omp parallel for firstprivate(i)
    for (int j = 0; j < 2; ++j)
      out[i * 2 + j] += omp_get_level() + j;
  }
}
#pragma omp end assumes
#pragma omp end declare target

void run(int *out) {
  KERNEL fill(out);
}
