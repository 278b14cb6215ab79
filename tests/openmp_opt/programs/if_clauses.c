/* A kernel with an `if` clause can be SPMD, whatever its value, unless the region waits. */
#include "team.h"

#pragma omp begin declare target
static int place(void) { return 1 + omp_get_level() + 10 * omp_in_parallel(); }

static void count(int *out, int is_parallel) {
#pragma omp parallel for if (is_parallel)
  for (int i = 0; i < 40; ++i)
    out[i] += out[40] + place();
}
#pragma omp end declare target

void run(int *out) {
  KERNEL {
    out[40] = 100;
    count(out, !out[255]);
    out[40] = out[39] + place();
  }
  KERNEL {
    int seen = out[50];
#pragma omp parallel if (out[255])
    out[50] += place();
    if (out[50] != seen)
      out[51] = out[50] + place();
  }
  KERNEL {
    out[110] = 1;
#pragma omp parallel if (out[255])
    {
      out[111] += 1;
#pragma omp barrier
      out[112] += 1;
    }
    out[113] = out[112];
  }
}
