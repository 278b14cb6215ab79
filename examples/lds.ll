; Three kernels over three LDS arrays, for docs/reference/targets/lds.md.
target datalayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [256 x i32] poison, align 16
@counts = internal addrspace(3) global [16 x i32] poison, align 16
@ring = internal addrspace(3) global [64 x i32] poison, align 16
@hook = addrspace(1) externally_initialized global ptr @on_event

define amdgpu_kernel void @transpose() {
  store i32 0, ptr addrspace(3) @tile
  call void @count()
  ret void
}

define amdgpu_kernel void @histogram() {
  call void @count()
  ret void
}

define amdgpu_kernel void @notify() {
  %handler = load ptr, ptr addrspace(1) @hook
  call void %handler()
  ret void
}

define internal void @count() {
  %old = atomicrmw add ptr addrspace(3) @counts, i32 1 monotonic
  ret void
}

define internal void @on_event() {
  call void @push()
  ret void
}

define internal void @push() {
  store i32 1, ptr addrspace(3) @ring
  ret void
}
