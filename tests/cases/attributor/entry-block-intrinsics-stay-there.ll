; llvm.localescape (LangRef) and llvm.experimental.convergence.entry (ConvergentOperations.rst) must
; be in the entry block, so an indirect call before them cannot be split into branches.

declare void @left()
declare void @right()
declare void @barrier() convergent
declare void @llvm.localescape(...)
declare token @llvm.experimental.convergence.entry()

; CHECK-LABEL: define {{.*}}@with_escaped_slot(
; CHECK-NOT: br
; CHECK: @llvm.localescape(
define void @with_escaped_slot(i1 %side) {
  %slot = alloca i32, align 4
  %target = select i1 %side, ptr @left, ptr @right
  call void %target()
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}

; CHECK-LABEL: define {{.*}}@with_token(
; CHECK-NOT: br
; CHECK: @llvm.experimental.convergence.entry(
define void @with_token(i1 %side) convergent {
  %target = select i1 %side, ptr @left, ptr @right
  call void %target()
  %token = call token @llvm.experimental.convergence.entry()
  call void @barrier() [ "convergencectrl"(token %token) ]
  ret void
}
