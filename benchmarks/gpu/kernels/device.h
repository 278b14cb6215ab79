// What the HIP kernels need, so that they compile with -nogpuinc.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __noinline__ __attribute__((noinline))

typedef __SIZE_TYPE__ size_t;
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);

extern "C" __device__ int printf(const char *, ...);
extern "C" __device__ size_t __ockl_dm_alloc(size_t);
extern "C" __device__ void __ockl_dm_dealloc(size_t);
extern "C" __device__ double __ocml_exp_f64(double);

static __device__ void *malloc(size_t size) { return (void *)__ockl_dm_alloc(size); }
static __device__ void free(void *pointer) { __ockl_dm_dealloc((size_t)pointer); }
static __device__ unsigned thread() { return __builtin_amdgcn_workitem_id_x(); }
static __device__ unsigned block() { return __builtin_amdgcn_workgroup_id_x(); }

static __device__ void synchronize() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
