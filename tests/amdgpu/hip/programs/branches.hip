// Launches in both arms of a branch and in a switch, which the optimiser merges.
// ARGS: left=4 right=4
#include "../../mini_hip.h"

__global__ void left(int n) {}
__global__ void right(int n) {}

NOINLINE int seen(int n) { return printf("seen %d\n", n); }
NOINLINE void same_kernel(int n) {
  if (n & 1) left<<<1, 2>>>(seen(n));
  else left<<<3, 4, 5>>>(n + 1);
}
NOINLINE void same_grid(int n) {
  if (n & 1) left<<<n, 8>>>(n);
  else right<<<n, 8>>>(n);
}
NOINLINE void cases(int n) {
  switch (n) {
  case 0: left<<<1, 1>>>(0);
  case 1: right<<<2, 2>>>(n ? seen(1) : seen(2)); break;
  default: n > 2 ? left<<<3, 3>>>(n) : right<<<4, 4>>>(n);
  }
}

int main() {
  for (int n = 0; n < 4; ++n) same_kernel(n), same_grid(n), cases(n);
}
