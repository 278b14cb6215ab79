// One helper gets flat pointers into shared, constant and global memory.
#include "device.h"

__attribute__((constant)) float weights[5];

static __device__ __noinline__ void convolve(float *out, const float *in, const float *by) {
  float sum = 0;
  for (int i = 0; i < 5; i++) sum += in[i] * by[i];
  *out = sum;
}

extern "C" __global__ void stencil(const float *__restrict in, float *__restrict out) {
  __shared__ float tile[260];
  unsigned start = block() * 256;
  for (unsigned i = thread(); i < 260; i += 256) tile[i] = in[start + i];
  synchronize();
  convolve(out + start + thread(), tile + thread(), weights);
}
