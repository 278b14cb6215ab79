; Folding the load leaves @limit unused, but @limit.info is !associated with it. Either @limit stays
; or the attachment goes: LLVM rejects "!associated !{null}".
target triple = "x86_64-unknown-linux-gnu"

@limit = internal global i32 8, align 4
; CHECK: @limit.info =
@limit.info = private constant i32 2, section "var_info", !associated !0
@llvm.compiler.used = appending global [1 x ptr] [ptr @limit.info], section "llvm.metadata"

; CHECK-LABEL: define {{.*}}@read_limit(
; CHECK: ret i32 8
define i32 @read_limit() {
  %value = load i32, ptr @limit, align 4
  ret i32 %value
}

!0 = !{ptr @limit}
