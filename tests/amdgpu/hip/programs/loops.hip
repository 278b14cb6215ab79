// Launches in loops, left by break and continue.
// ARGS: step=4,4
#include "../../mini_hip.h"

__global__ void step(int i, int j) {}

int main(int argc, char **) {
  for (int i = 0; i < argc + 3; ++i) {
    if (i == 1) continue;
    for (int j = 0;; ++j) {
      step<<<dim3(i + 1, j + 1), 32 << j, i * j>>>(i, j);
      if (j == i) break;
    }
  }
  int n = argc + 2;
  do step<<<n, n>>>(n, -n);
  while (--n);
}
