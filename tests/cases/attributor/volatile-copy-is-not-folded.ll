; What a volatile read gives is target-dependent (LangRef, Memory Model for Concurrent Operations),
; and llvm.memcpy with isvolatile is such a read. So the copy need not hold the initializer:
; a loader may have patched this `const volatile` struct.

@settings = constant { i32, i32 } { i32 1, i32 2 }, align 4

; CHECK-LABEL: define {{.*}}@level(
; CHECK: call void @llvm.memcpy{{.*}} true)
; CHECK: [[LEVEL:%.*]] = load i32
; CHECK: ret i32 [[LEVEL]]
define i32 @level() {
  %copy = alloca { i32, i32 }, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 @settings, i64 8, i1 true)
  %level = load i32, ptr %copy, align 4
  ret i32 %level
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
