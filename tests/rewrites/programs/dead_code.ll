declare void @show(i32)
declare void @exit(i32) noreturn
declare i32 @__gxx_personality_v0(...)
@only_for_dead_code = internal global i32 0

;; lacks @unreached | lacks phi | remark FoldedBranch | remark DeadBlocks
define i32 @folded(i32 %x) {
entry: %low = and i32 %x, 3  %c = icmp ult i32 %low, 4  br i1 %c, label %join, label %dead
dead: call void @unreached()  br label %join
join: %r = phi i32 [ %x, %entry ], [ 0, %dead ]  ret i32 %r
}
;; removed | remark Unused
define internal void @unreached() { store volatile i32 1, ptr @only_for_dead_code  call void @unreached()  ret void }
;; has br i1 %c | has @reached
define i32 @kept(i32 %x) { %c = icmp eq i32 %x, 1  br i1 %c, label %a, label %b  a: call void @reached()  br label %b  b: ret i32 0 }
;; has @show
define internal void @reached() { call void @show(i32 8)  ret void }

;; has i32 1, label %one | lacks %far | remark DeadCases
define i32 @cases(i32 %x) {
  %k = and i32 %x, 3  switch i32 %k, label %other [ i32 1, label %one  i32 9, label %far ]
one: ret i32 10
far: ret i32 20
other: ret i32 30
}
;; has @exit | lacks @show | remark Unreachable
define i32 @after_exit(i32 %x) { %c = icmp eq i32 %x, 99  br i1 %c, label %a, label %b  a: call void @exit(i32 1)  call void @show(i32 1)  br label %b  b: ret i32 %x }
;; has @show(i32 1) | lacks store | lacks @show(i32 2)
define i32 @undefined(i32 %x) {
  %c = icmp eq i32 %x, 99  br i1 %c, label %bad, label %good
bad: call void @show(i32 1)  store i32 0, ptr null  call void @show(i32 2)  br label %good
good: ret i32 %x
}

define i32 @quiet(i32 %x) { call void @show(i32 %x) nounwind  %r = add i32 %x, 1  ret i32 %r }
;; lacks invoke | lacks landingpad | remark InvokeToCall
define i32 @cannot_unwind(i32 %x) personality ptr @__gxx_personality_v0 {
  %r = invoke i32 @quiet(i32 %x) to label %done unwind label %pad
pad: %e = landingpad { ptr, i32 } cleanup  resume { ptr, i32 } %e
done: ret i32 %r
}
;; has invoke
define i32 @may_unwind(i32 %x) personality ptr @__gxx_personality_v0 {
  invoke void @show(i32 %x) to label %done unwind label %pad
pad: %e = landingpad { ptr, i32 } cleanup  resume { ptr, i32 } %e
done: ret i32 0
}

define i32 @square(i32 %x) { %r = mul i32 %x, %x  ret i32 %r }
define void @may_spin(i32 %x) { br label %loop  loop: %c = icmp eq i32 %x, 99  br i1 %c, label %loop, label %done  done: ret void }
;; lacks @square | lacks xor | remark DeadInstructions
define i32 @idle(i32 %x) { %a = xor i32 %x, 5  %b = call i32 @square(i32 %a)  ret i32 %x }
;; has @may_spin | has load volatile | has load atomic | has fence | has asm | has "deopt"
define i32 @not_idle(i32 %x) {
  %s = alloca i32  store i32 %x, ptr %s  call void @may_spin(i32 %x)
  %a = load volatile i32, ptr %s  %b = load atomic i32, ptr %s acquire, align 4  fence release
  call void asm sideeffect "", ""() nounwind willreturn memory(none)
  %c = call i32 @square(i32 %x) [ "deopt"() ]
  ret i32 %x
}
;; lacks %sum
define i32 @dead_cycle(i32 %x) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %sum.next = add i32 %sum, %i  %next = add i32 %i, 1  %more = icmp ult i32 %i, %x  br i1 %more, label %loop, label %done
done: ret i32 %i
}
