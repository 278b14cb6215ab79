; LangRef, writeonly and memory(write): the function may read back what it has itself written.
; %previous is the sample of the turn before, not that of this turn.

declare i32 @sample() memory(inaccessiblemem: readwrite)
declare void @report(i32) memory(inaccessiblemem: readwrite)

; CHECK-LABEL: define {{.*}}@track(
; CHECK-NOT: @report(i32 {{(noundef )?}}%current)
; CHECK: {{^}}}
define internal void @track(ptr noalias writeonly %last) {
entry:
  br label %turn
turn:
  %count = phi i32 [ 0, %entry ], [ %next, %keep ]
  %current = call i32 @sample()
  %is_first = icmp eq i32 %count, 0
  br i1 %is_first, label %keep, label %tell
tell:
  %previous = load i32, ptr %last, align 4
  call void @report(i32 %previous)
  br label %keep
keep:
  store i32 %current, ptr %last, align 4
  %next = add i32 %count, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %turn, label %done
done:
  ret void
}

define void @run() {
  %last = alloca i32, align 4
  call void @track(ptr %last)
  ret void
}
