// The few HIP declarations the samples need, so that they compile with -nogpuinc -nogpulib.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define NOINLINE __attribute__((noinline))

typedef __SIZE_TYPE__ size_t;
typedef int hipError_t;
typedef struct ihipStream_t *hipStream_t;

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {}
};

// clang looks these two up by name when it compiles <<<...>>> and a kernel's stub.
extern "C" hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shmem = 0,
                                                 hipStream_t stream = nullptr);
extern "C" hipError_t hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **args,
                                      size_t shmem, hipStream_t stream);
extern "C" hipError_t hipLaunchKernel_spt(const void *kernel, dim3 grid, dim3 block, void **args,
                                          size_t shmem, hipStream_t stream);

extern "C" __device__ int printf(const char *format, ...);
extern "C" __host__ int printf(const char *format, ...);

#define THREAD_X __builtin_amdgcn_workitem_id_x()
#define THREAD_Y __builtin_amdgcn_workitem_id_y()
#define BLOCK_X __builtin_amdgcn_workgroup_id_x()
#define SYNC()                                             \
  do {                                                     \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
    __builtin_amdgcn_s_barrier();                          \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); \
  } while (0)
