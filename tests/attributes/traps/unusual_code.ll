; Rare features that break what is true of all ordinary code.
target triple = "x86_64-unknown-linux-gnu"

@private_counter = private global i32 1
@stack_guard = internal global i64 1234
@seen = global ptr null
@table = internal constant ptr @is_set

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @llvm.experimental.guard(i1, ...)
declare void @llvm.localescape(...)
declare void @recover()

;; keeps load i32, ptr @private_counter | unused @stack_guard = no
define i32 @assembly_uses_the_private_prefix() {
  call void asm sideeffect "movl $$7, .Lprivate_counter(%rip)", "~{memory}"()
  %v = load i32, ptr @private_counter
  ret i32 %v
}

;; nounwind = no
define void @calls_fentry() "fentry-call"="true" { ret void }

;; keeps ret i32 %r
define tailcc i32 @keeps_its_tail_call(i1 %again) {
  br i1 %again, label %more, label %done
more:
  %r = tail call tailcc i32 @keeps_its_tail_call(i1 %again)
  ret i32 %r
done:
  ret i32 7
}

;; potential_constants result = anything | noreturn = no
define i32 @returns_by_a_guard(i1 %c) {
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]
  ret i32 1
}

;; potential_constants %v = anything
define i32 @escapes_before_it_says_so() {
  %a = alloca i32
  store i32 1, ptr %a
  call void @recover()
  %v = load i32, ptr %a
  call void (...) @llvm.localescape(ptr %a)
  ret i32 %v
}

;; keeps load i64 | potential_constants result = anything
define i64 @reads_at_a_segment_base() {
  %fs = addrspacecast ptr null to ptr addrspace(257)
  %self = load i64, ptr addrspace(257) %fs
  ret i64 %self
}

define void @writes_in_a_segment(ptr %p) {
  %fs = addrspacecast ptr %p to ptr addrspace(257)
  store i8 1, ptr addrspace(257) %fs
  ret void
}

;; drops memory(none)
define void @passes_null_to_be_cast() {
  call void @writes_in_a_segment(ptr null)
  ret void
}

;; keeps freeze
define i8 @reads_padding(i1 %c) {
entry:
  %s = alloca { i8, i32 }
  %pad = getelementptr i8, ptr %s, i64 1
  store { i8, i32 } zeroinitializer, ptr %s
  br i1 %c, label %set, label %read
set:
  store i8 5, ptr %pad
  br label %read
read:
  %v = load i8, ptr %pad
  %f = freeze i8 %v
  ret i8 %f
}

;; potential_constants result = anything
define i1 @compares_wide_integers(i129 %x, i1024 %y, i1025 %z) {
  %a = icmp ult i129 %x, 5
  %b = icmp ult i1024 %y, 5
  %c = icmp ult i1025 %z, 5
  %ab = and i1 %a, %b
  %abc = and i1 %ab, %c
  ret i1 %abc
}

;; nonnull %p = no
define i32 @uses_a_slot_in_unreachable_code(ptr %p) {
entry:
  %s = alloca ptr
  store ptr %p, ptr %s
  %l = load ptr, ptr %s, !nonnull !{}
  ret i32 0
never:
  %v = load i32, ptr %l
  ret i32 %v
}

;; dereferenceable %p = 0
define internal void @gets_a_freed_block(ptr %p) {
  store ptr %p, ptr @seen
  ret void
}

define void @frees_before_the_slot_is_read() {
  %s = alloca ptr
  %m = call ptr @malloc(i64 1000)
  store ptr %m, ptr %s
  call void @free(ptr %m)
  %l = load ptr, ptr %s, !nonnull !{}, !noundef !{}
  call void @gets_a_freed_block(ptr %l)
  ret void
}

define i1 @is_set(ptr noundef %p) speculatable memory(none) nounwind willreturn {
  %c = icmp ne ptr %p, null
  ret i1 %c
}

;; keeps @is_set(ptr %p)
define i1 @calls_a_speculatable_function_by_pointer(ptr %pp) {
entry:
  %p = load ptr, ptr %pp, !noundef !{}
  %z = icmp eq ptr %p, null
  br i1 %z, label %out, label %go
go:
  %fp = load ptr, ptr @table
  %r = call i1 %fp(ptr %p)
  ret i1 %r
out:
  ret i1 false
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stack-protector-guard-symbol", !"stack_guard"}
