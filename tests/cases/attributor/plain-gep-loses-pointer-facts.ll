; A getelementptr without inbounds may leave its object and may wrap to null, so the result
; inherits neither nonnull nor any dereferenceable bytes from the base.

; CHECK-NOT: define {{.*(nonnull|dereferenceable).*}}@biased_base(
; CHECK: ret ptr
define ptr @biased_base(ptr dereferenceable(16) %table) {
  %biased = getelementptr i32, ptr %table, i64 -1000
  ret ptr %biased
}

; CHECK-NOT: define {{.*(nonnull|dereferenceable).*}}@displaced(
; CHECK: ret ptr
define ptr @displaced(ptr nonnull %origin, i64 %delta) {
  %moved = getelementptr i8, ptr %origin, i64 %delta
  ret ptr %moved
}

; CHECK: define {{.*(nonnull|dereferenceable\().*}}@second_entry(
define ptr @second_entry(ptr dereferenceable(16) %table) {
  %entry = getelementptr inbounds i32, ptr %table, i64 1
  ret ptr %entry
}
