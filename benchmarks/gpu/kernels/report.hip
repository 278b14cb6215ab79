// Calls the math library, and prints through a hostcall from a helper.
#include "device.h"

static __device__ __noinline__ void complain(unsigned index, double value) {
  printf("overflow at %u: %f\n", index, value);
}

extern "C" __global__ void report(double *values, unsigned count) {
  unsigned index = block() * 256 + thread();
  if (index >= count) return;
  double result = __ocml_exp_f64(values[index]);
  if (result > 1e300) complain(index, values[index]);
  values[index] = result;
}
