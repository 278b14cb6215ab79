@unread = internal global i32 0
@visible = global i32 0
declare void @show_at(ptr captures(none) readonly)
declare void @keep(ptr)
declare void @show_kept()
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

;; lacks @unread | has @visible | remark DeadStore
define i32 @globals(i32 %x) { store i32 %x, ptr @unread  store i32 %x, ptr @visible  ret i32 0 }
;; lacks alloca
define i32 @filled(i32 %x) { %s = alloca i64  call void @llvm.memset.p0.i64(ptr %s, i8 1, i64 8, i1 false)  ret i32 0 }
;; has store volatile | has store atomic
define i32 @observable(i32 %x) { %s = alloca i32  store volatile i32 %x, ptr %s  store atomic i32 %x, ptr %s release, align 4  ret i32 0 }
;; has store i32 %x
define i32 @read_by_unknown_code(i32 %x) { %s = alloca i32  store i32 %x, ptr %s  call void @show_at(ptr %s)  ret i32 0 }
;; has store i32 %x
define i32 @read_through_a_copy(i32 %x) { %s = alloca i32  call void @keep(ptr %s)  store i32 %x, ptr %s  call void @show_kept()  ret i32 0 }

define i32 @first(ptr %p) { %v = load i32, ptr %p  ret i32 %v }
;; has store i32 %x | lacks store i32 77
define i32 @one_field_is_read(i32 %x) {
  %s = alloca [2 x i32]  %second = getelementptr i32, ptr %s, i64 1
  store i32 %x, ptr %s  store i32 77, ptr %second
  %r = call i32 @first(ptr %s)  ret i32 %r
}
define i32 @of_a_copy(ptr byval(i32) %p) { %v = load i32, ptr %p  ret i32 %v }
;; has store i32 %x
define i32 @read_by_copying(i32 %x) { %s = alloca i32  store i32 %x, ptr %s  %r = call i32 @of_a_copy(ptr byval(i32) %s)  ret i32 %r }

declare ptr @malloc(i64)
;; has store i32 %x
define ptr @boxed(i32 %x) { %p = call ptr @malloc(i64 4)  store i32 %x, ptr %p  ret ptr %p }
define i32 @unboxes(i32 %x) { %p = call ptr @boxed(i32 %x)  %v = load i32, ptr %p  ret i32 %v }
