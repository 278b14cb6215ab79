; PASSES: amdgpu-lower-module-lds
; @tile calls only a template, whose every copy has the same source. It must not get the LDS of the
; virtual method, which would take it over the limit.
target triple = "amdgcn-amd-amdhsa"

@own = internal addrspace(3) global [15000 x float] poison
@other = internal addrspace(3) global [2048 x i32] poison
@vtable = linkonce_odr addrspace(1) constant ptr @method

define linkonce_odr float @square(float %x) {
  %y = fmul float %x, %x
  ret float %y
}
define linkonce_odr void @method() {
  store i32 1, ptr addrspace(3) @other
  ret void
}
; CHECK: "amdgpu-lds-size"="60000"
define amdgpu_kernel void @tile(float %x) "target-cpu"="gfx90a" {
  %y = call float @square(float %x)
  store float %y, ptr addrspace(3) @own
  ret void
}
define amdgpu_kernel void @dispatch(ptr %callee) "target-cpu"="gfx90a" {
  call void %callee()
  ret void
}
