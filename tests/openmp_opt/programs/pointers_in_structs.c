/* A local and a shared pointer travel through copies of one structure. */
#include "team.h"

#pragma omp begin declare target
struct pair { int *mine, *ours; long padding[4]; };

static void add(struct pair words) {
  *words.mine += 2;
  *words.ours += 3;
}
#pragma omp end declare target

void run(int *out) {
  KERNEL {
    int mine = 1;
    struct pair words = {&mine, &out[200]}, copy = words;
    add(copy);
    int amount = mine;
#pragma omp parallel for firstprivate(amount)
    for (int i = 0; i < 64; ++i)
      out[i] = amount + out[200];
  }
}
