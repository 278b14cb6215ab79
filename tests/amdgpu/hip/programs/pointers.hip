// Launches through pointers whose targets are known.
// ARGS: first=4 second=4 third=4
#include "../../mini_hip.h"

__global__ void first(int n) {}
__global__ void second(int n) {}
__global__ void third(int n) {}

using Kernel = void (*)(int);
struct Guard { ~Guard() { printf("guard\n"); } };
static const Kernel table[] = {first, second, third};
static NOINLINE void run(Kernel kernel, int n) {
  Guard guard;
  kernel<<<n + 1, 2>>>(n);
}
static NOINLINE void repeat(Kernel kernel, int n) {
  if (n) repeat(kernel, n - 1);
  kernel<<<n + 1, 9>>>(n);
}

int main(int argc, char **) {
  for (int n = 0; n < argc + 2; ++n) {
    table[n]<<<3, n + 1>>>(n);
    (n & 1 ? first : third)<<<5, 6>>>(n);
  }
  run(second, 7), run(third, 8);
  first<<<1, 2>>>((repeat(argc ? second : third, argc), 3));
}
