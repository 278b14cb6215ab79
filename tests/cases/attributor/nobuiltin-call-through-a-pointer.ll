; LangRef, nobuiltin: the callee at such a call is not recognised as the built-in function, and the
; call is kept. That holds too when the call is indirect, as here under -ffreestanding, where
; @strlen is the program's own and may count its calls.

@measure = internal global ptr @strlen, align 8

declare i64 @strlen(ptr) "no-builtins"

; CHECK-LABEL: define {{.*}}@touch(
; CHECK: call i64
define void @touch(ptr %text) "no-builtins" {
  %target = load ptr, ptr @measure, align 8
  %length = call i64 %target(ptr %text) nobuiltin "no-builtins"
  ret void
}
