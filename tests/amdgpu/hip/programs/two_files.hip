// Launches of a kernel that other_file.hip defines, with local ones in their arguments.
// ARGS: local=4 remote=4 common=4
#include "../../mini_hip.h"

__global__ void remote(int n);
__global__ void local(int n) {}
template <class T> __global__ void common(T n) {}
int launches_there(int n);

int main() {
  local<<<1, 2>>>((remote<<<3, 4>>>(5), 6));
  remote<<<7, 8>>>((local<<<9, 10>>>(11), 12));
  common<<<13, 14>>>(launches_there(15));
}
