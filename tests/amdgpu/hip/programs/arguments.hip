// Each way to pass an argument.
// ARGS: scalars=1,2,8,4,8,16 floats=12,8 big=256,256 empty=0,4 owned=4
#include "../../mini_hip.h"

struct Three { float x, y, z; };
struct Two { float x, y; };
struct Big { long v[32]; };
struct Empty {};
struct Owner {
  int n;
  __host__ __device__ Owner(int n) : n(n) {}
  __host__ __device__ Owner(const Owner &other) : n(other.n + 100) {}
};
__global__ void scalars(char, short, long, float, double, __int128) {}
__global__ void floats(Three, Two) {}
__global__ void big(Big, Big) {}
__global__ void empty(Empty, int) {}
__global__ void owned(Owner) {}

Big shared = {{1, 2, 3}};

int main(int argc, char **) {
  scalars<<<1, 1>>>('a', -2, 3, 4.5f, 6.5, (__int128)argc << 70);
  floats<<<2, 2>>>({1, 2, 3}, {4, 5});
  for (int i = 0; i < 2; ++i) big<<<3, 3>>>(shared, shared);
  empty<<<4, 4>>>({}, argc);
  Owner owner(argc);
  owned<<<5, 5>>>(owner);
  printf("%ld %d\n", shared.v[1], owner.n);
}
