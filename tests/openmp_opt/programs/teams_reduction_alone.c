/* With no region, thread 0 makes the reduction after the others have left. */
#include "team.h"

void run(int *out) {
#pragma omp target teams distribute num_teams(1) thread_limit(32) reduction(+ : out[0:2])
  for (int i = 0; i < 9; ++i)
    out[i % 2] += i;
}
