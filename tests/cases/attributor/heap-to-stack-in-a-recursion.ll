; LangRef, alloca: without enough stack the behaviour is undefined, and the slot lasts until the
; function returns. Here the block is freed before the call that recurses, so one is live at a time;
; as a slot, one is live at every depth, and a depth that fitted the stack no longer does.

declare noalias ptr @malloc(i64) nounwind allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare void @free(ptr allocptr captures(none)) nounwind allockind("free") "alloc-family"="malloc"
declare void @fill(ptr captures(none)) nofree nosync nounwind willreturn
declare void @visit(i32)

; CHECK-LABEL: define {{.*}}@walk(
; CHECK-NOT: alloca
; CHECK: @malloc(
define void @walk(i32 %depth) {
entry:
  %scratch = call ptr @malloc(i64 128)
  call void @fill(ptr %scratch)
  call void @free(ptr %scratch)
  %is_last = icmp eq i32 %depth, 0
  br i1 %is_last, label %done, label %deeper
deeper:
  %less = sub i32 %depth, 1
  call void @walk(i32 %less)
  call void @visit(i32 %depth)
  br label %done
done:
  ret void
}
