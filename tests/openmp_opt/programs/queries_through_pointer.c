/* A call that only reads memory may still read the runtime's state. */
#include "team.h"

#pragma omp begin declare target
__attribute__((pure)) static int level(void) { return omp_get_level() + 10; }
__attribute__((pure)) static int size(void) { return omp_get_num_threads() + 20; }
#pragma omp end declare target

void run(int *out) {
  KERNEL {
    out[200] = 1;
#pragma omp parallel
    {
      int (*ask)(void) = omp_get_thread_num() % 2 ? level : size;
      out[omp_get_thread_num()] = ask();
    }
  }
}
