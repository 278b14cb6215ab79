// Arguments that change the variables which the configuration came from.
// ARGS: work=4,4
#include "../../mini_hip.h"

__global__ void work(int a, int b) {}

dim3 grid(2, 3, 4);
hipStream_t stream = (hipStream_t)0x10;
NOINLINE int grow() { return stream = (hipStream_t)0x20, grid.x *= 2, ++grid.z; }

int main(int argc, char **) {
  size_t bytes = 64;
  for (int n = argc; n < 5;) work<<<grid, n, bytes, stream>>>(grow(), (bytes *= 2, n++));
}
