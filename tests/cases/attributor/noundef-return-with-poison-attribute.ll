; A value outside a return `range`, or null under `nonnull`, is returned as poison. Adding
; noundef beside such an attribute would turn that poison into undefined behaviour.

; CHECK-NOT: define {{.*}}noundef {{.*}}range(i8 0, 10) {{.*}}@as_digit(
; CHECK: ret i8
define range(i8 0, 10) i8 @as_digit(i8 noundef %code) {
  %low = and i8 %code, 15
  ret i8 %low
}

; CHECK-NOT: define {{.*}}noundef {{.*}}nonnull {{.*}}@either(
; CHECK: ret ptr
define nonnull ptr @either(i1 noundef %which, ptr noundef %left, ptr noundef %right) {
  %chosen = select i1 %which, ptr %left, ptr %right
  ret ptr %chosen
}

; CHECK: define {{.*}}noundef {{.*}}@as_nibble(
define i8 @as_nibble(i8 noundef %code) {
  %low = and i8 %code, 15
  ret i8 %low
}
