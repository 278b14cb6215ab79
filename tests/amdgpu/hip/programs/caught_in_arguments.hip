// An exception that is thrown and caught while the arguments are evaluated.
// ARGS: work=4
#include "../../mini_hip.h"

__global__ void work(int n) {}

NOINLINE int checked(int n) {
  if (n & 1) throw n;
  return n;
}
static int or_default(int n) {
  try {
    return checked(n);
  } catch (int) {
    work<<<8, 8>>>(n);
    return -1;
  }
}

int main() {
  for (int n = 0; n < 3; ++n) work<<<n + 1, 2>>>(or_default(n));
}
