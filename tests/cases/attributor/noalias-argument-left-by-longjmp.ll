; C 7.13.2.1: after longjmp, allocated objects have the values that they had at the jump. With
; noalias on %state, LLVM removes the first store in @work, since @check cannot read it and does not
; unwind; yet @check may jump back to @guarded, which reads it. LangRef's noalias is silent on jumps.

@env = external global [200 x i8]

declare i32 @_setjmp(ptr) nounwind returns_twice
declare noalias ptr @strdup(ptr) nounwind
declare void @check() nounwind

; CHECK-LABEL: define {{.*}}@work(
; CHECK-NOT: noalias
; CHECK-SAME: {{[{]$}}
define internal void @work(ptr %state) noinline nounwind {
  store i8 1, ptr %state, align 1
  call void @check()
  store i8 2, ptr %state, align 1
  ret void
}

define i8 @guarded(ptr %text) nounwind {
entry:
  %state = call noalias ptr @strdup(ptr %text)
  %jumped = call i32 @_setjmp(ptr @env) returns_twice
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %try, label %done
try:
  call void @work(ptr %state)
  br label %done
done:
  %reached = load i8, ptr %state, align 1
  ret i8 %reached
}
