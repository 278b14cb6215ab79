@box = global ptr null
declare void @unknown(ptr)
declare void @look(ptr captures(none) readonly)
declare void @keep_reading(ptr readonly)
declare void @anything()
declare void @pure(ptr) memory(none) nounwind willreturn
declare void @may_not_end(ptr) memory(none) nounwind
declare void @variadic(...)

;; captures %p = none | readnone %p = yes | returned %p = no
define void @ignores(ptr %p) { ret void }
;; captures %p = none | readonly %p = yes | writeonly %p = no | readnone %p = no
define i8 @reads(ptr %p) { %q = getelementptr i8, ptr %p, i64 3  %v = load i8, ptr %q  ret i8 %v }
;; captures %p = none | readonly %p = no | writeonly %p = yes
define void @writes(ptr %p) { store i8 0, ptr %p  ret void }
;; readonly %p = no | writeonly %p = no | captures %p = none | captures %new = address, provenance | captures %old = address
define void @exchanges(ptr %p, ptr %old, ptr %new) { %v = cmpxchg ptr %p, ptr %old, ptr %new monotonic monotonic  ret void }
;; captures %p = address, provenance
define void @stores(ptr %p) { store ptr %p, ptr @box  ret void }
;; readonly %p = no | writeonly %p = no
define void @lends_a_copy(ptr %p) { store ptr %p, ptr @box  call void @anything()  ret void }
;; readonly %p = no
define void @callee_keeps_a_copy(ptr %p) { call void @keep_reading(ptr %p)  call void @anything()  ret void }
;; captures %p = none | readonly %p = no | writeonly %p = yes
define void @spills(ptr %p) { %s = alloca ptr  store ptr %p, ptr %s  %q = load ptr, ptr %s  store i8 0, ptr %q  ret void }
;; captures %p = address, provenance
define i64 @reloads_as_an_integer(ptr %p) { %s = alloca ptr  store ptr %p, ptr %s  %n = load i64, ptr %s  ret i64 %n }
;; captures %p = address, provenance | readonly %p = no
define void @spill_escapes(ptr %p) { %s = alloca ptr  store ptr %p, ptr %s  call void @look(ptr %s)  ret void }
;; captures %p = address_is_null
define i1 @tests_for_null(ptr %p) { %c = icmp eq ptr %p, null  ret i1 %c }
;; captures %p = address
define i1 @tests_an_offset_for_null(ptr %p, i64 %n) { %q = getelementptr i8, ptr %p, i64 %n  %c = icmp eq ptr %q, null  ret i1 %c }
;; captures %p = address
define i1 @compares(ptr %p, ptr %q) { %c = icmp ult ptr %p, %q  ret i1 %c }
;; captures %p = address
define void @volatile(ptr %p) { store volatile i8 0, ptr %p  ret void }
;; captures %p = ret: address, provenance | returned %p = yes | readnone %p = yes
define ptr @identity(ptr %p) { ret ptr %p }
;; captures %p = none | writeonly %p = yes | readonly %p = no
define void @writes_what_comes_back(ptr %p) { %q = call ptr @identity(ptr %p)  store i8 0, ptr %q  ret void }
;; captures %p = address, provenance | readonly %p = no | captures call.0 = address, provenance
define void @passes_on(ptr %p) { call void @unknown(ptr %p)  ret void }
;; captures %p = none | readonly %p = yes | readonly call.0 = yes
define void @stated_at_the_call(ptr %p) { call void @unknown(ptr captures(none) readonly %p)  ret void }
;; captures %p = none
define void @callee_cannot_tell(ptr %p) { call void @pure(ptr %p)  ret void }
;; captures %p = address
define void @callee_may_tell_by_hanging(ptr %p) { call void @may_not_end(ptr %p)  ret void }
;; captures %p = address, provenance | readonly %p = no
define void @variable_argument(ptr %p) { call void (...) @variadic(ptr %p)  ret void }
;; captures %p = address, provenance | readonly %p = no
define void @in_a_bundle(ptr %p) { call void @ignores(ptr null) [ "anything"(ptr %p) ]  ret void }
;; readonly %a = no | readonly %b = no | captures %b = none
define void @swaps(ptr %a, ptr %b) { store i8 0, ptr %a  call void @swaps(ptr %b, ptr %a)  ret void }

;; returned %p = no
define ptr @leaks_its_copy(ptr byval(i32) %p) { store ptr %p, ptr @box  store i32 0, ptr %p  ret ptr %p }
;; captures %p = none | readonly %p = yes | readnone %p = no | returned %p = no
define ptr @passes_a_copy(ptr %p) { %r = call ptr @leaks_its_copy(ptr byval(i32) %p)  ret ptr %r }

;; returned %p = yes
define ptr @tail_calls(ptr %p) { %r = musttail call ptr @identity(ptr %p)  ret ptr %r }
;; returned %a = no | returned %b = no
define i32 @either(i1 %c, i32 %a, i32 %b) { %r = select i1 %c, i32 %a, i32 %b  ret i32 %r }
;; returned %a = yes
define i32 @both(i1 %c, i32 %a) { %r = call i32 @either(i1 %c, i32 %a, i32 %a)  ret i32 %r }
;; returned %a = no
define i32 @recurses_swapped(i1 %c, i32 %a, i32 %b) {
  br i1 %c, label %again, label %done
again: %r = call i32 @recurses_swapped(i1 false, i32 %b, i32 %a)  ret i32 %r
done: ret i32 %a
}
