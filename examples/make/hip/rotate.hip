// Each thread takes its neighbour's value, through shared memory that only a callee names.
#include <hip/hip_runtime.h>

constexpr unsigned THREADS = 4;

__shared__ int ring[THREADS];

static __device__ __attribute__((noinline)) int from_neighbour(int value, unsigned step) {
  ring[threadIdx.x] = value;
  __syncthreads();
  return ring[(threadIdx.x + step) % THREADS];
}

extern "C" __global__ void rotate(int *values, unsigned step) {
  values[threadIdx.x] = from_neighbour(values[threadIdx.x], step);
}

int main() {
  int *values;
  if (hipMallocManaged((void **)&values, THREADS * sizeof(int)) != hipSuccess)
    return 1;
  for (unsigned i = 0; i < THREADS; ++i)
    values[i] = i + 1;
  rotate<<<1, THREADS>>>(values, 1);
  if (hipDeviceSynchronize() != hipSuccess)
    return 1;
  for (unsigned i = 0; i < THREADS; ++i)
    printf("%d\n", values[i]);
}
