/* The results of atomic operations leave their guards and steer the team. */
#include "team.h"

void run(int *out) {
  KERNEL
  for (int round = 0; round < 3; ++round) {
    int ticket = __atomic_fetch_add(&out[200], 2, __ATOMIC_RELAXED);
    int expected = 4;
    if (__atomic_compare_exchange_n(&out[200], &expected, 9, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      continue;
#pragma omp parallel for firstprivate(ticket)
    for (int i = 0; i < 64; ++i)
      out[i] += ticket + i;
  }
}
