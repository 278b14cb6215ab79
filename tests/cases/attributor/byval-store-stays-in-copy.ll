; A byval callee works on a hidden copy: its store neither changes nor initializes the caller's
; object, and making the copy reads that object. @start_after_call returns 5.

%span = type { i32, i32 }

declare void @draw(ptr nocapture readonly) nosync nounwind willreturn memory(argmem: read, inaccessiblemem: readwrite)

define void @draw_from_nine(ptr byval(%span) align 4 %own) {
  store i32 9, ptr %own, align 4
  call void @draw(ptr %own)
  ret void
}

; CHECK-LABEL: define {{.*}}@start_after_call(
; CHECK: {{store i32 5|ret i32 5}}
; CHECK-NOT: ret i32 {{9|undef|poison}}
define i32 @start_after_call() {
  %range = alloca %span, align 4
  %end = getelementptr inbounds i8, ptr %range, i64 4
  store i32 5, ptr %range, align 4
  store i32 20, ptr %end, align 4
  call void @draw_from_nine(ptr byval(%span) align 4 %range)
  %start = load i32, ptr %range, align 4
  ret i32 %start
}

; CHECK-LABEL: define {{.*}}@relay(
; CHECK-NOT: {{readnone|writeonly|initializes}}
; CHECK-SAME: captures(none)
; CHECK-NOT: initializes
; CHECK-SAME: {{[{]$}}
define void @relay(ptr %shared) {
  call void @draw_from_nine(ptr byval(%span) align 4 %shared)
  ret void
}
