; A misaligned pointer passed as `align 16` only makes that argument poison. Without noundef
; this is not undefined behaviour, so it proves nothing about the caller's own pointer.

declare void @log_address(ptr) nounwind willreturn

; CHECK-LABEL: define {{.*}}@read_sample(
; CHECK-NOT: align {{4|8|16}}
; CHECK-SAME: {{[{]$}}
; CHECK-NOT: call {{.*}}noundef {{.*}}align 16
; CHECK-NOT: call {{.*}}align 16 {{.*}}dereferenceable
; CHECK: load i16, ptr {{.*}}, align {{(1|2)(,|$)}}
define i16 @read_sample(ptr %cursor) {
  call void @log_address(ptr align 16 %cursor)
  %sample = load i16, ptr %cursor, align 2
  ret i16 %sample
}

; CHECK-LABEL: define {{.*}}@read_sample_checked(
; CHECK-SAME: align 16
define i16 @read_sample_checked(ptr %block) {
  call void @log_address(ptr noundef align 16 %block)
  %sample = load i16, ptr %block, align 2
  ret i16 %sample
}
