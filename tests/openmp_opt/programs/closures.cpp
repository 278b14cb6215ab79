// clang hands a region the address of a closure that was passed by value, which is private.
extern "C" {
#include "team.h"
}

#pragma omp begin declare target
template <class Body> void for_each(int count, Body body) {
#pragma omp parallel for
  for (int i = 0; i < count; ++i)
    body(i);
}
#pragma omp end declare target

void run(int *out) {
  KERNEL {
    int first = ++out[200];
    for_each(64, [=](int i) { out[i] = first + i; });
  }
  KERNEL {
    int total = out[3];
    auto step = [&] { out[201] += ++total; };
    step();
    for_each(64, [&](int i) { out[i] += total; });
    step();
  }
}
