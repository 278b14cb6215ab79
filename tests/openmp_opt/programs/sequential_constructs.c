/* Worksharing constructs outside any region bind to a team of one. */
#include "team.h"

void run(int *out) {
#pragma omp target map(tofrom : out[0:256])
  {
#pragma omp for
    for (int i = 0; i < 8; ++i)
      out[200 + i] += i + 1;
#pragma omp single
    out[210] += 1;
#pragma omp master
    out[211] += out[210];
#pragma omp barrier
#pragma omp parallel for
    for (int i = 0; i < 64; ++i)
      out[i] = out[200 + i % 12];
  }
}
