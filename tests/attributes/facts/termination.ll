declare void @unknown()
declare void @outside() nocallback
declare void @ends() willreturn
declare i32 @setjmp(ptr) returns_twice willreturn

;; willreturn = yes | mustprogress = yes | norecurse = yes
define void @leaf() { call void @llvm.donothing()  ret void }
declare void @llvm.donothing()
;; willreturn = yes | norecurse = no
define void @calls_ends() { call void @ends()  ret void }
;; willreturn = no | mustprogress = no | norecurse = no
define void @calls_unknown() { call void @unknown()  ret void }
;; norecurse = yes
define void @calls_outside() { call void @outside()  ret void }
;; willreturn = no | norecurse = no
define void @self(i1 %c) { br i1 %c, label %again, label %done  again: call void @self(i1 %c)  ret void  done: ret void }
;; willreturn = no | norecurse = no
define void @ping() { call void @pong()  ret void }
define void @pong() { call void @ping()  ret void }
;; norecurse = yes
define void @above_a_cycle(i1 %c) { call void @self(i1 %c)  ret void }
;; norecurse = yes
define internal void @below_norecurse() { call void @unknown()  ret void }
define void @main() norecurse { call void @below_norecurse()  call void @self_below_norecurse()  ret void }
;; norecurse = no
define internal void @self_below_norecurse() { call void @self_below_norecurse()  ret void }
;; willreturn = no
define void @volatile_store(ptr %p) { store volatile i8 0, ptr %p  ret void }
;; willreturn = no
define void @jumps_back(ptr %p) { %r = call i32 @setjmp(ptr %p)  ret void }
;; willreturn = no
define void @irreducible(i1 %c) {
  br i1 %c, label %a, label %b
a: br label %b
b: br i1 %c, label %a, label %done
done: ret void
}

;; willreturn = yes
define void @counts_up(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = no
define void @bound_may_be_the_largest(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = add i8 %i, 1
  %more = icmp ule i8 %next, %n  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = yes
define void @cannot_wrap(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = add nsw i8 %i, 2
  %more = icmp ne i8 %next, %n  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = no
define void @may_step_over(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = add i8 %i, 2
  %more = icmp ne i8 %next, %n  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = yes
define void @odd_step(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = add i8 %i, 3
  %more = icmp ne i8 %next, %n  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = yes
define void @constant_bound(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = add i8 %i, 4
  %more = icmp ult i8 %next, 252  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = no
define void @steps_over_a_constant_bound(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = add i8 %i, 4
  %more = icmp ult i8 %next, 253  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = no
define void @moving_bound(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = add i8 %i, 1  %v = load i8, ptr %p
  %more = icmp ne i8 %next, %v  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = no
define void @spins(i8 %n, ptr %p) {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = load i8, ptr %p
  %more = icmp ne i8 %next, 0  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = yes
define void @must_progress(i8 %n, ptr %p) mustprogress {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = load i8, ptr %p
  %more = icmp ne i8 %next, 0  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = no
define void @progresses_by_atomics(i8 %n, ptr %p) mustprogress {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = load atomic i8, ptr %p monotonic, align 1
  %more = icmp ne i8 %next, 0  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = no
define void @progresses_by_volatile(i8 %n, ptr %p) mustprogress {
entry: br label %loop
loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]  %next = load volatile i8, ptr %p
  %more = icmp ne i8 %next, 0  br i1 %more, label %loop, label %done
done: ret void
}
;; willreturn = no
define void @callee_may_spin(ptr %p) mustprogress { call void @spins(i8 0, ptr %p)  ret void }
