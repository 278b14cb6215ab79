/* Thread 0 alone learns that its team must add the total. */
#include "team.h"

#pragma omp begin declare target
static int cells[64];
#pragma omp end declare target

void run(int *out) {
#pragma omp target map(tofrom : out[0:256])
#pragma omp teams distribute num_teams(1) thread_limit(32) reduction(+ : out[0:1])
  for (int row = 1; row <= 3; ++row) {
    out[0] += row;
#pragma omp parallel for firstprivate(row)
    for (int i = 0; i < 64; ++i)
      cells[i] += row;
  }
  KERNEL out[1] = cells[63];
}
