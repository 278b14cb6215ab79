; What a rewrite must leave alone, or take back.

@cell = global i32 0

;; drops initializes | drops writable | keeps store i32 1, ptr @cell
define internal void @initialises(ptr writable dereferenceable(4) initializes((0, 4)) %p) {
  store i32 1, ptr %p
  ret void
}

;; drops initializes
define void @passes_a_global() {
  call void @initialises(ptr initializes((0, 4)) @cell)
  ret void
}

;; drops br label
define i32 @jumps_to_a_block_that_is_not_listed() {
  indirectbr ptr blockaddress(@jumps_to_a_block_that_is_not_listed, %other), [label %listed]
listed:
  ret i32 1
other:
  %v = phi i32 [ 2, %other ]
  br label %other
}

declare void @target()

;; keeps call void %f()
define void @authenticated(i1 %c) {
  %f = select i1 %c, ptr @target, ptr @target
  call void %f() [ "ptrauth"(i32 0, i64 0) ]
  ret void
}

define ptr @gives_the_cell() {
  call void @target()
  ret ptr @cell
}

;; keeps ret ptr %same
define ptr @cast_after_musttail() {
  %p = musttail call ptr @gives_the_cell()
  %same = bitcast ptr %p to ptr
  ret ptr %same
}

declare noalias ptr @grab(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="pool"

;; nofree = no
define void @release(ptr allocptr captures(none) %p) allockind("free") "alloc-family"="pool" {
  %header = getelementptr i8, ptr %p, i64 -8
  store i64 0, ptr %header
  ret void
}

;; keeps alloca | drops @release
define i8 @frees_with_a_defined_function(i64 %i) {
  %p = call ptr @grab(i64 8)
  store i64 %i, ptr %p
  %v = load i8, ptr %p
  call void @release(ptr %p)
  ret i8 %v
}

declare double @floor(double)

;; keeps @floor
define void @may_raise_a_flag(double %x) strictfp {
  %unused = call double @floor(double %x) strictfp
  ret void
}

declare i8 @llvm.coro.suspend(token, i1)

;; potential_constants %v = anything
define i32 @noalias_ends_at_a_suspension(ptr noalias %p) presplitcoroutine {
  store i32 1, ptr %p
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  %v = load i32, ptr %p
  ret i32 %v
}

declare token @llvm.experimental.convergence.entry()
declare void @llvm.amdgcn.s.barrier()

;; nonconvergent = no
define void @makes_a_token() convergent {
  %t = call token @llvm.experimental.convergence.entry()
  ret void
}

;; nonconvergent = no
define void @waits_at_a_bare_intrinsic() convergent {
  call void @llvm.amdgcn.s.barrier()
  ret void
}

@pool = internal global [8 x i8] zeroinitializer

define ptr @carves() {
  ret ptr @pool
}

;; keeps store i8 1, ptr %new
define ptr @fills_a_new_object() {
  %new = call noalias ptr @carves()
  store i8 1, ptr %new
  ret ptr %new
}

declare fastcc void @fast()
declare fastcc void @faster()

;; keeps call fastcc void @fast() | keeps call fastcc void @faster()
define void @keeps_the_convention(i1 %c) {
  %f = select i1 %c, ptr @fast, ptr @faster
  call fastcc void %f()
  ret void
}
