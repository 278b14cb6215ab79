declare ptr @malloc(i64)
declare void @free(ptr)
declare void @keep(ptr)
declare void @show(i32)
declare void @show_at(ptr captures(none) readonly)

define void @bump(ptr dereferenceable(64) %p) noinline { %v = load i32, ptr %p  %w = add i32 %v, 1  store i32 %w, ptr %p  ret void }
define void @takes_a_copy(ptr byval([16 x i32]) %p) noinline { call void @bump(ptr %p)  %v = load i32, ptr %p  call void @show(i32 %v)  ret void }

;; has alloca [3 x i32], align 16 | remark AllocationShrunk
define i32 @array(i32 %x) {
  %a = alloca [100 x i32], align 16  %p = getelementptr inbounds [100 x i32], ptr %a, i64 0, i64 2
  store i32 %x, ptr %p  call void @bump(ptr %p)  %v = load i32, ptr %p  ret i32 %v
}
;; has alloca { i64, i32 }, align 8
define i32 @struct(i32 %x) {
  %a = alloca { i64, i32, [64 x i8] }  %p = getelementptr inbounds i8, ptr %a, i64 8
  store i32 %x, ptr %p  call void @bump(ptr %p)  %v = load i32, ptr %p  ret i32 %v
}
define void @releases(ptr %p) noinline { call void @free(ptr %p)  ret void }
;; has @malloc(i64 16) | lacks dereferenceable_or_null(4096) | remark AllocationShrunk
define i32 @block(i32 %x) {
  %p = call dereferenceable_or_null(4096) ptr @malloc(i64 4096)
  store i32 %x, ptr %p  call void @bump(ptr %p)  %v = load i32, ptr %p  call void @releases(ptr %p)  ret i32 %v
}
define void @wipes(ptr allocptr %p) noinline allockind("free") "alloc-family"="malloc" {
  %end = getelementptr i8, ptr %p, i64 4095  store volatile i8 0, ptr %end  call void @free(ptr %p)  ret void
}
;; has @malloc(i64 4096)
define i32 @wiped(i32 %x) {
  %p = call ptr @malloc(i64 4096)
  store i32 %x, ptr %p  call void @bump(ptr %p)  %v = load i32, ptr %p  call void @wipes(ptr %p)  ret i32 %v
}
;; has @malloc(i64 -1)
define i1 @meant_to_fail() { %p = call ptr @malloc(i64 -1)  %failed = icmp eq ptr %p, null  call void @releases(ptr %p)  ret i1 %failed }
;; has alloca [5 x i32]
define i32 @little_to_gain(i32 %x) { %a = alloca [5 x i32]  store i32 %x, ptr %a  call void @bump(ptr %a)  %v = load i32, ptr %a  ret i32 %v }
;; has alloca [16 x i32]
define i32 @copied_whole(i32 %x) { %a = alloca [32 x i32]  store i32 %x, ptr %a  call void @takes_a_copy(ptr byval([16 x i32]) %a)  ret i32 0 }
;; has alloca [100 x i32]
define i32 @unknown_index(i32 %x) {
  %a = alloca [100 x i32]  %p = getelementptr inbounds i32, ptr %a, i32 %x
  store i32 %x, ptr %p  call void @bump(ptr %p)  %v = load i32, ptr %p  ret i32 %v
}
;; has alloca [100 x i32]
define i32 @unknown_callee(i32 %x) { %a = alloca [100 x i32]  store i32 %x, ptr %a  call void @show_at(ptr %a)  ret i32 0 }
;; has @malloc(i64 4096)
define i32 @escapes(i32 %x) { %p = call ptr @malloc(i64 4096)  call void @keep(ptr %p)  ret i32 0 }
;; has alloca [100 x i32]
define i32 @there_and_back(i32 %x) {
  %a = alloca [100 x i32]  %p = getelementptr inbounds [100 x i32], ptr %a, i64 1, i64 -99
  store i32 %x, ptr %p  call void @bump(ptr %p)  %v = load i32, ptr %p  ret i32 %v
}
