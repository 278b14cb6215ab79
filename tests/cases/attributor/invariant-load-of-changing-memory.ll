; !invariant.load promises one value for as long as the location is dereferenceable, not just
; for one call. The balance changes through the other handle, and @visit returns 43.

; CHECK-NOT: !invariant.load
; CHECK: Function Attrs: {{.*}}nounwind{{.*[[:space:]]}}define {{.*}}@visit(
; CHECK-NOT: !invariant.load
; CHECK: ret i32
; CHECK-SAME: {{ (43|%)}}
; CHECK-NOT: !invariant.load
define i32 @visit() {
  %balance = alloca i32, align 4
  %viewer = alloca ptr, align 8
  %teller = alloca ptr, align 8
  store i32 40, ptr %balance, align 4
  store ptr %balance, ptr %viewer, align 8
  store ptr %balance, ptr %teller, align 8
  call void @deposit(ptr %teller)
  %seen = call i32 @inspect(ptr %viewer)
  ret i32 %seen
}

define internal i32 @inspect(ptr %handle) {
  %account = load ptr, ptr %handle, align 8
  %amount = load i32, ptr %account, align 4
  ret i32 %amount
}

define internal void @deposit(ptr %handle) {
  %account = load ptr, ptr %handle, align 8
  %before = load i32, ptr %account, align 4
  %after = add i32 %before, 3
  store i32 %after, ptr %account, align 4
  ret void
}
