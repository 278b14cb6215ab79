; A body that the linker may replace proves nothing, in any attribute.

;; nounwind = no | nosync = no | nofree = no | willreturn = no | norecurse = no | memory = readwrite
;; readnone %p = no | nofree_argument %p = no | returned %p = no | nonnull %p = no | align %p = 1
;; dereferenceable %p = 0 | noundef %p = no | captures %p = address, provenance
define weak ptr @weak(ptr %p) { %v = load i32, ptr %p  ret ptr %p }
;; nounwind = no | potential_constants result = anything | integer_range result = any | noundef result = no
define linkonce_odr i32 @inline() { ret i32 1 }
;; nounwind = no
define available_externally void @elsewhere() { ret void }
;; noreturn = no
define weak void @weak_stop() { unreachable }
;; noreturn = no | nounwind = no
define void @naked() naked { call void asm sideeffect "ret", ""()  unreachable }
;; nounwind = no
define void @coroutine() presplitcoroutine { ret void }
;; nounwind = yes
define weak_odr ptx_kernel void @kernel() { ret void }
;; nounwind = yes
define void @optnone() noinline optnone { ret void }
;; nounwind = yes
define weak void @promised() nounwind { ret void }

;; nonnull %p = no | align %p = 1 | dereferenceable %p = 0 | returned %p = no | readonly %p = no
;; underlying_objects result = anything
define ptr @calls_weak(ptr %p) { %r = call ptr @weak(ptr %p)  ret ptr %r }
;; potential_constants result = anything
define i32 @calls_inline() { %r = call i32 @inline()  ret i32 %r }

declare ptr @malloc(i64)
define weak ptr @weak_new() { %p = call ptr @malloc(i64 4)  ret ptr %p }
;; noalias result = no | dereferenceable_or_null result = 0
define ptr @calls_weak_new() { %p = call ptr @weak_new()  ret ptr %p }

;; memory = argmem: read
define i64 @library_call(ptr %s) { %n = call i64 @strlen(ptr %s)  ret i64 %n }
;; memory = readwrite
define i32 @no_builtin(ptr %s) { %n = call i32 @strcmp(ptr %s, ptr %s) nobuiltin  ret i32 %n }
;; nounwind = no
define void @another_signature(i32 %n) { call void @memcmp(i32 %n)  ret void }
declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare void @memcmp(i32)
