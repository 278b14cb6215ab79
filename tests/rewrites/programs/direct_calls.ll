@three = constant [3 x ptr] [ptr @a, ptr @b, ptr @c]
@five = constant [5 x ptr] [ptr @a, ptr @b, ptr @c, ptr @d, ptr @e]
declare void @show(i32)
declare i32 @__gxx_personality_v0(...)
define i32 @a(i32 %x) { call void @show(i32 1)  %r = add i32 %x, 10  ret i32 %r }
define i32 @b(i32 %x) { call void @show(i32 2)  %r = add i32 %x, 20  ret i32 %r }
define i32 @c(i32 %x) { %r = add i32 %x, 30  ret i32 %r }
define i32 @d(i32 %x) { ret i32 40 }
define i32 @e(i32 %x) { ret i32 50 }
define i64 @wide(i64 %x) { ret i64 %x }

;; has @a(i32 %x) | has @b(i32 %x) | has @c(i32 %x) | lacks %f( | remark DirectCalls
define i32 @from_a_table(i32 %x) { %i = urem i32 %x, 3  %p = getelementptr ptr, ptr @three, i32 %i  %f = load ptr, ptr %p  %r = call i32 %f(i32 %x)  ret i32 %r }
;; has @a(i32 %x) | lacks callees
define i32 @listed(ptr %f, i32 %x) { %r = call i32 %f(i32 %x), !callees !{ptr @a}  ret i32 %r }
;; has invoke i32 @a( | has invoke i32 @b( | lacks %f(
define i32 @invoked(i32 %x) personality ptr @__gxx_personality_v0 {
entry: %c = icmp eq i32 %x, 1  %f = select i1 %c, ptr @a, ptr @b  %r = invoke i32 %f(i32 %x) to label %done unwind label %pad
pad: %seen = phi i32 [ %x, %entry ]  %e = landingpad { ptr, i32 } catch ptr null  br label %done
done: %out = phi i32 [ %r, %entry ], [ %seen, %pad ]  ret i32 %out
}

;; has %f( | remark IndirectCallKept
define i32 @too_many(i32 %x) { %i = urem i32 %x, 5  %p = getelementptr ptr, ptr @five, i32 %i  %f = load ptr, ptr %p  %r = call i32 %f(i32 %x)  ret i32 %r }
;; has %f( | remark IndirectCallKept
define i32 @another_type(i32 %x) { %c = icmp eq i32 %x, 99  %f = select i1 %c, ptr @wide, ptr @b  %r = call i32 %f(i32 %x)  ret i32 %r }
;; has %f(
define i32 @tail_call(i32 %x) { %c = icmp eq i32 %x, 1  %f = select i1 %c, ptr @a, ptr @b  %r = musttail call i32 %f(i32 %x)  ret i32 %r }
;; has %f(
define i32 @not_to_be_copied(i32 %x) { %c = icmp eq i32 %x, 1  %f = select i1 %c, ptr @a, ptr @b  %r = call i32 %f(i32 %x) noduplicate  ret i32 %r }
;; has %f(
define i32 @bundle(i32 %x) { %c = icmp eq i32 %x, 1  %f = select i1 %c, ptr @a, ptr @b  %r = call i32 %f(i32 %x) [ "deopt"() ]  ret i32 %r }
;; has %f(
define i32 @unknown(ptr %f) { %r = call i32 %f(i32 0)  ret i32 %r }
