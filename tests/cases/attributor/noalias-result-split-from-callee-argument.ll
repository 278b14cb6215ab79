; @take_block is a one-shot allocator over static storage. Every access to the block is based on its
; noalias result, so @main returns %argc. Writing @arena for only some of those pointers makes one
; object look like two.

@arena = internal global [16 x i8] zeroinitializer, align 16

define internal noalias ptr @take_block() {
  ret ptr @arena
}

; CHECK-NOT: {{store i32 %x, ptr @arena(.|[[:space:]])*call noalias}}
define internal void @put(ptr %where, i32 %x) {
  store i32 %x, ptr %where, align 4
  ret void
}

; CHECK: ret i32 %{{seen|argc}}
define i32 @main(i32 %argc) {
  %block = call noalias ptr @take_block()
  store i32 40, ptr %block, align 4
  call void @put(ptr %block, i32 %argc)
  %seen = load i32, ptr %block, align 4
  ret i32 %seen
}
