// The other half of two_files.hip.
#include "../../mini_hip.h"

__global__ void remote(int n) {}
template <class T> __global__ void common(T n) {}

int launches_there(int n) {
  remote<<<n, 1>>>(n);
  common<<<1, n>>>(n);
  return n + 1;
}
