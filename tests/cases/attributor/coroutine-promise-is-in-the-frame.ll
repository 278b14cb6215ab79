; Coroutines.rst: llvm.coro.promise gives a pointer into the frame that its operand points to, and
; CoroEarly makes it a getelementptr. LLVM declares the operand captures(none) all the same, which
; is safe only because nothing is deduced before CoroEarly. @send does write through %handle.

declare ptr @llvm.coro.promise(ptr captures(none), i32, i1) nounwind memory(none)

; CHECK: define {{.*}}@send(
; CHECK-NOT: {{readnone|readonly}}
; CHECK-SAME: {{[{]$}}
; CHECK: store i32
; CHECK-NOT: argmem: none
define void @send(ptr %handle, i32 %value) {
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
  store i32 %value, ptr %promise, align 4
  ret void
}
