// Launches in one another's arguments and configurations, and through recursion.
// ARGS: work=4
#include "../../mini_hip.h"

__global__ void work(int n) {}

NOINLINE int descend(int n) {
  if (n) work<<<n, n + 1>>>(descend(n - 1));
  return n;
}

int main() {
  work<<<1, 2>>>((work<<<3, 4>>>((work<<<5, 6>>>(7), 8)), 9));
  work<<<descend(1), descend(2)>>>(descend(3));
  work<<<10, 11>>>([] {
    for (int i = 1; i < 3; ++i) work<<<i, i>>>(i);
    return 12;
  }());
}
