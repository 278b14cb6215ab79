; Which bytes an access touches, and what they hold.
target triple = "x86_64-unknown-linux-gnu"

@samples = constant <4 x i24> <i24 1, i24 2, i24 3, i24 4>
@source = constant [2 x i32] [i32 1, i32 2]

declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; The second lane starts at byte 3, though an i24 takes 4 bytes in an array.
;; align %lane = 1 | dereferenceable %lane = 13
define ptr @second_lane() {
  %lane = getelementptr <4 x i24>, ptr @samples, i64 0, i64 1
  ret ptr %lane
}

;; potential_constants result = anything
define i32 @moved_by_a_volatile_copy() {
  %copy = alloca [2 x i32]
  call void @llvm.memmove.p0.p0.i64(ptr %copy, ptr @source, i64 8, i1 true)
  %first = load i32, ptr %copy
  ret i32 %first
}

;; keeps select
define <2 x i32> @undef_is_not_poison(i1 %c) {
  %lanes = select i1 %c, <2 x i32> undef, <2 x i32> <i32 1, i32 poison>
  ret <2 x i32> %lanes
}

;; drops select
define <2 x i32> @undef_may_be_any_number(i1 %c) {
  %lanes = select i1 %c, <2 x i32> undef, <2 x i32> <i32 1, i32 2>
  ret <2 x i32> %lanes
}

; Before its own write, such a function reads poison and not what its caller stored.
;; noundef %old = no
define internal void @only_writes(ptr noalias %p) memory(argmem: write) {
  %old = load i32, ptr %p
  store i32 1, ptr %p
  ret void
}
;; noundef %old = no
define internal i32 @initialises(ptr noalias initializes((0, 4)) %p) {
  %old = load i32, ptr %p
  store i32 1, ptr %p
  ret i32 %old
}
define void @their_caller() {
  %slot = alloca i32
  store i32 7, ptr %slot
  call void @only_writes(ptr %slot)
  store i32 7, ptr %slot
  %old = call i32 @initialises(ptr %slot)
  ret void
}
