; malloc's result is aligned for any scalar, and an access that overstates its alignment is
; undefined behaviour: a stack slot that replaces the block needs at least 8-byte alignment.
target triple = "x86_64-unknown-linux-gnu"

declare noalias ptr @malloc(i64) nounwind allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare void @free(ptr allocptr nocapture) nounwind allockind("free") "alloc-family"="malloc"
declare void @measure(ptr nocapture) nofree nosync nounwind willreturn

; CHECK-LABEL: define {{.*}}@latest_reading(
; CHECK: {{call .*@malloc\(|alloca .*, align (8|16|32|64)}}
; CHECK: @measure(
define double @latest_reading() {
  %readings = call ptr @malloc(i64 24)
  call void @measure(ptr %readings)
  %last = getelementptr inbounds double, ptr %readings, i64 2
  %value = load double, ptr %last, align 8
  call void @free(ptr %readings)
  ret double %value
}

; CHECK-LABEL: define {{.*}}@first_reading(
; CHECK: alloca {{.*}}, align {{16|32|64}}
define double @first_reading() {
  %samples = call align 16 ptr @malloc(i64 24)
  call void @measure(ptr %samples)
  %value = load double, ptr %samples, align 8
  call void @free(ptr %samples)
  ret double %value
}
