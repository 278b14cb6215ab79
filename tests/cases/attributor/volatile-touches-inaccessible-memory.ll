; Any volatile operation, a volatile memory intrinsic too, may read and modify state that the
; module cannot otherwise reach, so its function is not limited to argument memory.

; CHECK-NOT: memory({{argmem: [a-z]+|none|read|write}}){{.*[[:space:]]}}define
; CHECK: @pop_fifo(
define i32 @pop_fifo(ptr %port) {
  %word = load volatile i32, ptr %port, align 4
  ret i32 %word
}

; CHECK-NOT: memory({{argmem: [a-z]+|none|read|write}}){{.*[[:space:]]}}define
; CHECK: @reset_registers(
define void @reset_registers(ptr %bank) {
  call void @llvm.memset.p0.i64(ptr %bank, i8 0, i64 40, i1 true)
  ret void
}

; CHECK: memory(argmem: read)
; CHECK-NEXT: define {{.*}}@read_shadow(
define i32 @read_shadow(ptr %copy) {
  %word = load i32, ptr %copy, align 4
  ret i32 %word
}

declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg)
