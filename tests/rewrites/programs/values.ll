@limit = internal global i32 40
@counter = internal global i32 0
declare void @show(i32)

;; has mul i32 %x, 5 | remark ValueSimplified
define internal i32 @scaled(i32 %factor, i32 %x) { call void @show(i32 %factor)  %r = mul i32 %x, %factor  ret i32 %r }
;; has ret i32 %r
define i32 @constant_argument(i32 %x) { %r = call i32 @scaled(i32 5, i32 %x)  ret i32 %r }

define i32 @noisy_identity(i32 %x) { call void @show(i32 %x)  ret i32 %x }
;; has ret i32 %x | has @noisy_identity
define i32 @returned_argument(i32 %x) { %r = call i32 @noisy_identity(i32 %x)  ret i32 %r }
;; has musttail call | has ret i32 %r
define i32 @tail_call(i32 %x) { %r = musttail call i32 @noisy_identity(i32 3)  ret i32 %r }

;; has ret i32 42 | lacks load
define i32 @never_written(i32 %x) { %v = load i32, ptr @limit  %r = add i32 %v, 2  ret i32 %r }
;; has load
define i32 @counts(i32 %x) { %v = load i32, ptr @counter  %r = add i32 %v, 1  store i32 %r, ptr @counter  ret i32 %r }

;; has ret i32 %x | lacks alloca | remark StoreForwarded
define i32 @forwarded(i32 %x) { %s = alloca i32  store i32 %x, ptr %s  call void @show(i32 0)  %v = load i32, ptr %s  ret i32 %v }
;; has ret i32 %v
define i32 @volatile(i32 %x) { %s = alloca i32  store i32 %x, ptr %s  %v = load volatile i32, ptr %s  ret i32 %v }
; The slot holds %i, but that of the turn before.
;; has load
define i32 @stored_a_turn_earlier(i32 %x) {
entry: %s = alloca i32  store i32 0, ptr %s  br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]  %v = load i32, ptr %s  store i32 %i, ptr %s
  %next = add i32 %i, 1  %more = icmp ult i32 %i, %x  br i1 %more, label %loop, label %done
done: ret i32 %v
}
; The only value that is stored is %x, but that of another call.
;; has load
define internal i32 @reads_its_callers_slot(i32 %x, ptr %outer) {
  %s = alloca i32  store i32 %x, ptr %s
  %top = icmp eq ptr %outer, null  br i1 %top, label %down, label %read
down: %y = add i32 %x, 1  %r = call i32 @reads_its_callers_slot(i32 %y, ptr %s)  ret i32 %r
read: %v = load i32, ptr %outer  ret i32 %v
}
define i32 @recursion(i32 %x) { %r = call i32 @reads_its_callers_slot(i32 %x, ptr null)  ret i32 %r }

;; has ret i32 3 | has ret i32 %x
define i32 @pinned_by_a_branch(i32 %x) { %c = icmp eq i32 %x, 3  br i1 %c, label %a, label %b  a: ret i32 %x  b: ret i32 %x }
;; has ret i32 4
define i32 @undef_or_four(i32 %x) { %c = icmp eq i32 %x, 99  %r = select i1 %c, i32 undef, i32 4  ret i32 %r }
;; has ret i32 %x | lacks insertvalue
define i32 @member(i32 %x) { %a = insertvalue { i32, i32 } poison, i32 %x, 1  %r = extractvalue { i32, i32 } %a, 1  ret i32 %r }

; Once the argument is replaced, `memory(argmem: write)` is false of both functions.
@target = global i32 0
;; has ptr @target
define internal void @sets(ptr %p, i32 %x) noinline memory(argmem: write) { store i32 %x, ptr %p  ret void }
define i32 @through_a_global(i32 %x) {
  store i32 -1, ptr @target  call void @sets(ptr @target, i32 %x) memory(argmem: write)
  %v = load i32, ptr @target  ret i32 %v
}
