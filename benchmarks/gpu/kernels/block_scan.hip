// Helpers that keep their scratch space in shared memory.
#include "device.h"

static __device__ __noinline__ int scan(int value) {
  __shared__ int partial[256];
  partial[thread()] = value;
  for (unsigned step = 1; step < 256; step *= 2) {
    synchronize();
    int left = thread() >= step ? partial[thread() - step] : 0;
    synchronize();
    partial[thread()] += left;
  }
  return partial[thread()];
}

static __device__ __noinline__ int reserve(int *total, int count) {
  __shared__ int start;
  if (thread() == 255) start = __atomic_fetch_add(total, count, __ATOMIC_RELAXED);
  synchronize();
  return start;
}

extern "C" __global__ void block_scan(const float *in, float *kept, int *total) {
  float value = in[block() * 256 + thread()];
  int rank = scan(value > 0);
  int start = reserve(total, rank);
  if (value > 0) kept[start + rank - 1] = value;
}
