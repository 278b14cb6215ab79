@kept = global ptr null
declare void @unknown()
declare void @may_jump() nounwind memory(none)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

;; initializes %p = 0..4, 8..10 | used_bytes %p = 10
define void @fields(ptr %p) { store i32 1, ptr %p  %q = getelementptr i8, ptr %p, i64 8  store i16 2, ptr %q  ret void }
;; initializes %p = 4..8, 12..14 | used_bytes %p = 14
define void @in_a_callee(ptr %p) { %q = getelementptr i8, ptr %p, i64 4  call void @fields(ptr %q)  ret void }
;; initializes %p = 1..4
define i8 @read_first(ptr %p) { %v = load i8, ptr %p  store i32 1, ptr %p  ret i8 %v }
;; initializes %p = 0..2
define void @on_both_paths(ptr %p, i1 %c) {
  br i1 %c, label %wide, label %narrow
wide: store i32 1, ptr %p  ret void
narrow: store i16 1, ptr %p  ret void
}
;; initializes %p = 0..16 | initializes %q = nothing | used_bytes %p = 16
define void @cleared(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  call void @llvm.memset.p0.i64(ptr %q, i8 0, i64 %n, i1 false)
  ret void
}
;; initializes %p = 0..2
define void @moved_down(ptr %p) { %q = getelementptr i8, ptr %p, i64 2  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)  ret void }
;; initializes %p = nothing | initializes %q = nothing
define void @not_plain(ptr %p, ptr %q) {
  store atomic i32 1, ptr %q monotonic, align 4  store i32 2, ptr %q
  store volatile i32 1, ptr %p  store i32 2, ptr %p
  ret void
}
;; initializes %early = 0..4 | initializes %late = nothing
define void @may_be_left(ptr %early, ptr %late) { store i32 1, ptr %early  call void @may_jump()  store i32 1, ptr %late  ret void }
;; initializes %p = nothing
define i32 @read_through_a_copy(ptr %p) { store ptr %p, ptr @kept  %q = load volatile ptr, ptr @kept  %v = load i32, ptr %q  store i32 1, ptr %p  ret i32 %v }
;; initializes %p = nothing
define i32 @read_through_a_merge(ptr %p, ptr %q, i1 %c) { %r = select i1 %c, ptr %p, ptr %q  %v = load i32, ptr %r  store i32 1, ptr %p  ret i32 %v }
;; initializes %p = nothing
define void @written_through_a_merge(ptr %p, ptr %q, i1 %c) { %r = select i1 %c, ptr %p, ptr %q  store i32 1, ptr %r  ret void }
;; initializes %p = nothing
define void @only_by_recursion(ptr %p) { call void @only_by_recursion(ptr %p)  ret void }
;; initializes %p = nothing
define void @a_copy(ptr byval(i32) %p) { store i32 1, ptr %p  ret void }
;; initializes %p = nothing
define void @passes_a_copy(ptr %p) { call void @a_copy(ptr byval(i32) %p)  store i32 1, ptr %p  ret void }
;; initializes %p = nothing
define weak void @replaceable(ptr %p) { store i32 1, ptr %p  ret void }
;; used_bytes %p = 33
define i1 @only_an_address(ptr %p, ptr %q) { %end = getelementptr inbounds i8, ptr %p, i64 32  %c = icmp eq ptr %end, %q  ret i1 %c }
