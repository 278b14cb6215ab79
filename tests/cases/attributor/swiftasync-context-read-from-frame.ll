; A swiftasync argument is also stored at llvm.swift.async.context.addr. @resume writes through that
; copy, so it is not readnone, and @start returns 9.
target triple = "arm64-apple-macosx14.0.0"

declare ptr @llvm.swift.async.context.addr()

; CHECK-LABEL: define {{.*}}@resume(
; CHECK-NOT: {{readnone|readonly}}
; CHECK-SAME: swiftasync
define internal swifttailcc void @resume(ptr swiftasync %context) "frame-pointer"="all" {
  %slot = call ptr @llvm.swift.async.context.addr()
  %copy = load ptr, ptr %slot, align 8
  store i32 9, ptr %copy, align 4
  ret void
}

; CHECK-LABEL: define {{.*}}@start(
; CHECK: ret i32 {{%state|9}}
define i32 @start() {
  %frame = alloca i32, align 4
  store i32 1, ptr %frame, align 4
  call swifttailcc void @resume(ptr swiftasync %frame)
  %state = load i32, ptr %frame, align 4
  ret i32 %state
}
