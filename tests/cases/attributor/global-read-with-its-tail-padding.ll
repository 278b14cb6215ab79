; A global occupies its type's allocation size, not its store size (LangRef, Data Layout and
; "Allocated Objects"), so these 16-byte loads are in bounds and their first bytes are defined.
; clang emits them for a three-element vector and for an _Atomic long double.
target triple = "x86_64-unknown-linux-gnu"

@up = internal global <3 x i32> <i32 1, i32 2, i32 3>, align 16
@limit = constant x86_fp80 0xK4000A000000000000000, align 16

; CHECK-LABEL: define {{.*}}@second_lane(
; CHECK: ret i32 {{2$|%}}
define i32 @second_lane() {
  %wide = load <4 x i32>, ptr @up, align 16
  %lane = extractelement <4 x i32> %wide, i32 1
  ret i32 %lane
}

; CHECK-LABEL: define {{.*}}@exponent(
; CHECK: ret i16 {{16384$|%}}
define i16 @exponent() {
  %wide = load <8 x i16>, ptr @limit, align 16
  %field = extractelement <8 x i16> %wide, i32 4
  ret i16 %field
}
