; LangRef, Data Layout: the layout must be the one that the code generator uses, and LLVM infers it
; from the triple. MIPS is big-endian; a tool that does not know the target cannot fold this load.
target triple = "mips-unknown-linux-gnu"

@word = constant i32 16909060

; CHECK-LABEL: define {{.*}}@first_byte(
; CHECK: ret i8 {{1$|%}}
define i8 @first_byte() {
  %byte = load i8, ptr @word, align 1
  ret i8 %byte
}
