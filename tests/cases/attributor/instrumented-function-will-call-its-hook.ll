; "instrument-function-entry" (-finstrument-functions) has LLVM's first pass put a call of the hook
; into the body. So the body is not all that a call runs: memory(none) (LangRef, memory) would be
; false of @square, and the call in @poke is not idle.

; CHECK-LABEL: define {{.*}}@square(
define i32 @square(i32 %x) "instrument-function-entry"="__cyg_profile_func_enter" {
  %product = mul i32 %x, %x
  ret i32 %product
}

; CHECK-LABEL: define {{.*}}@poke(
; CHECK: call {{.*}}@square(
; CHECK-NOT: memory(none)
define void @poke(i32 %x) {
  %unused = call i32 @square(i32 %x)
  ret void
}
