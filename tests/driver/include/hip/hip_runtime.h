// What examples/make/hip uses of the real header, so that it builds without ROCm.
#include "../../../amdgpu/mini_hip.h"

#define threadIdx (dim3{THREAD_X, 0, 0})
#define __syncthreads SYNC

constexpr hipError_t hipSuccess = 0;

inline hipError_t hipMallocManaged(void **pointer, size_t size) {
  *pointer = __builtin_calloc(1, size);
  return hipSuccess;
}

inline hipError_t hipDeviceSynchronize() { return hipSuccess; }
