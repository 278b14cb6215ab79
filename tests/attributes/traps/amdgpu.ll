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
