declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)
declare void @show_at(ptr captures(none) readonly)
declare void @keep(ptr)
declare i32 @__gxx_personality_v0(...)

;; has alloca [4 x i8], align 16 | lacks @malloc | lacks @free | lacks tail call | remark HeapToStack
define i32 @moved(i32 %x) { %p = call ptr @malloc(i64 4)  store i32 %x, ptr %p  tail call void @show_at(ptr %p)  call void @free(ptr %p)  ret i32 0 }
;; has zeroinitializer | lacks @calloc
define i32 @zeroed(i32 %x) { %p = call ptr @calloc(i64 2, i64 4)  call void @show_at(ptr %p)  ret i32 0 }
;; has alloca [64 x i8], align 64
define i32 @aligned(i32 %x) { %p = call ptr @aligned_alloc(i64 64, i64 64)  store i32 %x, ptr %p  call void @show_at(ptr %p)  ret i32 0 }
;; lacks @malloc
define i32 @invoked(i32 %x) personality ptr @__gxx_personality_v0 {
  %p = invoke ptr @malloc(i64 4) to label %use unwind label %pad
pad: %e = landingpad { ptr, i32 } cleanup  resume { ptr, i32 } %e
use: store i32 %x, ptr %p  call void @show_at(ptr %p)  ret i32 0
}

;; has @malloc | remark HeapToStackFailed
define i32 @too_large(i32 %x) { %p = call ptr @malloc(i64 129)  store i32 %x, ptr %p  call void @show_at(ptr %p)  ret i32 0 }
;; has @calloc
define i32 @size_overflows(i32 %x) { %p = call ptr @calloc(i64 -9223372036854775807, i64 4)  call void @keep(ptr captures(none) readnone %p)  ret i32 0 }
;; has @malloc
define i32 @escapes(i32 %x) { %p = call ptr @malloc(i64 4)  call void @keep(ptr %p)  ret i32 0 }
;; has @malloc
define ptr @returned() { %p = call ptr @malloc(i64 4)  ret ptr %p }
define void @releases(ptr %p) { call void @free(ptr %p)  ret void }
;; has @malloc
define i32 @freed_by_a_callee(i32 %x) { %p = call ptr @malloc(i64 4)  call void @releases(ptr %p)  ret i32 0 }
;; lacks alloca
define i32 @frees_one_of_two(i32 %x) {
  %p = call ptr @malloc(i64 4)  %q = call ptr @malloc(i64 4)
  %c = icmp eq i32 %x, 0  %r = select i1 %c, ptr %p, ptr %q  call void @free(ptr %r)  ret i32 0
}
;; has @malloc
define i32 @in_a_loop(i32 %x) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]  %p = call ptr @malloc(i64 4)  store i32 %i, ptr %p  call void @show_at(ptr %p)
  %next = add i32 %i, 1  %more = icmp ult i32 %i, %x  br i1 %more, label %loop, label %done
done: ret i32 0
}
;; has @malloc
define void @before_a_tail_call(ptr %unused) { %p = call ptr @malloc(i64 4)  store i32 1, ptr %p  musttail call void @show_at(ptr %p)  ret void }

declare void @show(i32)
; `show` might call it back, and every level would keep the slot of a block that is long freed.
;; has @malloc | remark HeapToStackFailed
define i32 @calls_out_after_the_free(i32 %x) { %p = call ptr @malloc(i64 4)  store i32 %x, ptr %p  call void @show_at(ptr %p)  call void @free(ptr %p)  call void @show(i32 %x)  ret i32 0 }
;; has @malloc | remark HeapToStackFailed
define internal void @inlined_into_a_recursion(i32 %x) { %p = call ptr @malloc(i64 4)  store i32 %x, ptr %p  call void @show_at(ptr %p)  call void @free(ptr %p)  ret void }
define i32 @recursion(i32 %x) {
  call void @inlined_into_a_recursion(i32 %x)
  %last = icmp eq i32 %x, 0
  br i1 %last, label %done, label %deeper
deeper:
  %less = sub i32 %x, 1
  %r = call i32 @recursion(i32 %less)
  br label %done
done:
  ret i32 0
}
