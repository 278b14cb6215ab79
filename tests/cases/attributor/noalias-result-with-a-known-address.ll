; LangRef, noalias: the result is an object apart from all others, so it must be reached through
; pointers based on it. The input keeps to that. A rewrite may put @pool in place of all of those
; pointers or of none; doing so for some loses the store, or makes memory(...) false.

@pool = internal global i32 0, align 4
@storage = internal global i32 0, align 4

declare void @print(i32)

define internal noalias ptr @grab() noinline {
  ret ptr @pool
}

define internal void @show(ptr %cell) noinline {
  %value = load i32, ptr %cell, align 4
  call void @print(i32 %value)
  ret void
}

; CHECK-LABEL: define {{.*}}@run_once(
; CHECK: {{store i32 %n|@print\(i32 (noundef )?%n}}
define void @run_once(i32 %n) {
  %cell = call noalias ptr @grab()
  store i32 %n, ptr %cell, align 4
  call void @show(ptr %cell)
  ret void
}

define internal noalias ptr @grab_storage() noinline {
  ret ptr @storage
}

; It writes memory; and not only inaccessible memory, once the store names @storage.
; CHECK-LABEL: define {{.*}}@make_once(
; CHECK-NOT: {{store i32 %n, ptr @storage([[:space:]]|[[:print:]])*memory\(inaccessiblemem: write\)}}
; CHECK-NOT: memory(none) "marks"="make_once"
define ptr @make_once(i32 %n) "marks"="make_once" {
  %slot = alloca ptr, align 8
  %new = call noalias ptr @grab_storage()
  store ptr %new, ptr %slot, align 8
  %cell = load ptr, ptr %slot, align 8
  store i32 %n, ptr %cell, align 4
  ret ptr %cell
}
