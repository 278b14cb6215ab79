@a = global i32 0
@b = global i32 0
@mergeable = unnamed_addr constant i32 0
@optional = extern_weak global i32
@per_thread = thread_local global i32 0
declare i8 @llvm.umin.i8(i8, i8)
declare void @llvm.assume(i1)

;; potential_constants %s = {1, 2} | potential_constants result = {11, 12} | integer_range result = 11..12
define i8 @small_set(i1 %c) { %s = select i1 %c, i8 1, i8 2  %r = add i8 %s, 10  ret i8 %r }
;; potential_constants result = {0} | potential_constants %x = anything
define i8 @absorbed(i8 %x) { %r = and i8 %x, 0  ret i8 %r }
;; potential_constants %wraps = {-128} | potential_constants %poison = {} | potential_constants %frozen = anything
define void @overflow() { %wraps = add i8 127, 1  %poison = add nsw i8 127, 1  %frozen = freeze i8 %poison  ret void }
;; potential_constants %quotient = {-3} | potential_constants %rest = {-1} | potential_constants %wide = {249}
define void @signs() { %quotient = sdiv i8 -7, 2  %rest = srem i8 -7, 2  %wide = zext i8 -7 to i32  ret void }
;; potential_constants %distinct = {false} | potential_constants %merged = anything
;; potential_constants %missing = anything | potential_constants %past_the_end = anything
define void @addresses() {
  %distinct = icmp eq ptr @a, @b
  %merged = icmp eq ptr @a, @mergeable
  %missing = icmp eq ptr @optional, null
  %past_the_end = icmp eq ptr getelementptr (i32, ptr @a, i64 1), @b
  ret void
}
;; potential_constants result = anything
define ptr @differs_by_thread() { ret ptr @per_thread }

;; potential_constants %x = {3, 4}
define internal i8 @identity(i8 %x) { ret i8 %x }
;; potential_constants %three = {3} | potential_constants %four = {4}
define void @in_context() { %three = call i8 @identity(i8 3)  %four = call i8 @identity(i8 4)  ret void }
;; potential_constants %k = {7} | potential_constants %n = anything
define internal void @recursive(i8 %k, i8 %n) { %m = add i8 %n, 1  call void @recursive(i8 %k, i8 %m)  ret void }
define void @starts() { call void @recursive(i8 7, i8 0)  ret void }

; The value stays 1 only if the block is dead, which it is only if the value stays 1.
;; potential_constants result = {1} | live_blocks = {%done, %entry, %latch, %loop}
define i8 @values_and_liveness(i1 %c) {
entry: br label %loop
loop: %x = phi i8 [ 1, %entry ], [ %y, %latch ]  %same = icmp eq i8 %x, 1  br i1 %same, label %latch, label %change
change: br label %latch
latch: %y = phi i8 [ %x, %loop ], [ 2, %change ]  br i1 %c, label %loop, label %done
done: ret i8 %y
}

;; integer_range %x = any | integer_range %low = 0..15 | integer_range %more = 1..16 | integer_range %rest = 0..9
;; integer_range %least = 0..20 | integer_range %wide = 0..255 | integer_range %wrapped = any
;; potential_constants %always = {true} | potential_constants %sometimes = anything
define void @ranges(i8 %x) {
  %low = and i8 %x, 15  %more = add i8 %low, 1  %rest = urem i8 %x, 10
  %least = call i8 @llvm.umin.i8(i8 %x, i8 20)  %wide = zext i8 %x to i32  %wrapped = mul i8 %low, 20
  %always = icmp ult i8 %low, 16  %sometimes = icmp ult i8 %low, 15
  ret void
}
;; integer_range %x = 2..4 | integer_range %v = signed -2..2, unsigned 0..255
define void @stated(i8 range(i8 2, 5) %x, ptr %p) { %v = load i8, ptr %p, !range !{i8 -2, i8 3}  ret void }
;; potential_constants %inside = {true} | potential_constants %after = anything
define void @guarded(i8 %x) {
  %c = icmp ult i8 %x, 5  br i1 %c, label %small, label %join
small: %inside = icmp ult i8 %x, 9  br label %join
join: %after = icmp ult i8 %x, 9  ret void
}
;; potential_constants result = {false}
define i1 @assumed(i8 %x) { %c = icmp sgt i8 %x, 0  call void @llvm.assume(i1 %c)  %r = icmp eq i8 %x, 0  ret i1 %r }
;; integer_range %i = 0..50
define void @counter() {
entry: br label %test
test: %i = phi i32 [ 0, %entry ], [ %next, %body ]  %c = icmp slt i32 %i, 50  br i1 %c, label %body, label %done
body: %next = add i32 %i, 1  br label %test
done: ret void
}
