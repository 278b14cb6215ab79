/* After a task, setting a control variable gives each thread a copy of them all. Only the workers
 * of a generic kernel drop it when the region ends. */
#include "team.h"

#pragma omp begin declare target
void omp_set_max_active_levels(int);
int omp_get_max_active_levels(void);
#pragma omp end declare target

void run(int *out) {
  KERNEL {
#pragma omp parallel
    {
#pragma omp task
      out[0] = 1;
      omp_set_max_active_levels(0);
    }
    out[1] = 5 + omp_get_max_active_levels();
  }
}
