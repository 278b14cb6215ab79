; clang leaves reads of constant memory out of `memory(...)`.
target triple = "amdgcn-amd-amdhsa"

;; readnone %p = no | readonly %p = yes
define i64 @reads_constant_memory(ptr addrspace(4) %p) memory(none) {
  %v = load i64, ptr addrspace(4) %p
  ret i64 %v
}

;; readnone %p = no
define i64 @casts_and_calls(ptr %p) {
  %constant = addrspacecast ptr %p to ptr addrspace(4)
  %v = call i64 @reads_constant_memory(ptr addrspace(4) %constant) memory(none)
  ret i64 %v
}

; All threads get the same `restrict` pointer.
;; potential_constants %v = anything
define amdgpu_kernel void @exchanges(ptr addrspace(1) noalias %p, ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %p
  fence syncscope("workgroup") acq_rel
  %v = load i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

;; unused = no | callers = anything | keeps store
define internal amdgpu_kernel void @launched_by_name(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  ret void
}
