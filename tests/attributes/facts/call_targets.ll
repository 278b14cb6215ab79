@alias = dso_local alias void (), ptr @a
@weak_alias = weak alias void (), ptr @a
@table = constant [3 x ptr] [ptr @a, ptr @b, ptr null]
@open_table = global [2 x ptr] [ptr @a, ptr @b]
@hook = internal global ptr @a
define dso_local void @a() { ret void }
define void @b() { ret void }

;; call_targets call = {@a} | nounwind = yes
define void @through_an_alias() { call void @alias()  ret void }
;; call_targets call = anything | nounwind = no
define void @through_a_weak_alias() { call void @weak_alias()  ret void }
;; call_targets call = {@a, @b} | memory = none
define void @selected(i1 %c) { %f = select i1 %c, ptr @a, ptr @b  call void %f()  ret void }
;; call_targets call = anything
define void @selected_or_given(i1 %c, ptr %g) { %f = select i1 %c, ptr @a, ptr %g  call void %f()  ret void }
;; call_targets call = {@a, @b}
define void @merged(i1 %c) {
entry: br i1 %c, label %other, label %join
other: br label %join
join: %f = phi ptr [ @a, %entry ], [ @b, %other ]  call void %f()  ret void
}
;; call_targets call = {@a, @b}
define void @listed(ptr %f) { call void %f(), !callees !{ptr @a, ptr @b}  ret void }
;; call_targets call = {@a, @b}
define void @from_a_table(i64 %i) { %p = getelementptr ptr, ptr @table, i64 %i  %f = load ptr, ptr %p  call void %f()  ret void }
;; call_targets call = anything
define void @from_an_open_table(i64 %i) { %p = getelementptr ptr, ptr @open_table, i64 %i  %f = load ptr, ptr %p  call void %f()  ret void }
;; call_targets call = {@a, @b}
define void @from_a_variable() { %f = load ptr, ptr @hook  call void %f()  store ptr @b, ptr @hook  ret void }
;; call_targets call = {@b}
define internal void @from_an_argument(ptr %f) { call void %f()  ret void }
define void @passes_b() { call void @from_an_argument(ptr @b)  ret void }
;; call_targets call = anything | memory = readwrite, argmem: none | norecurse = no
define void @assembly() { call void asm sideeffect "call a", "~{memory}"()  ret void }

declare !callback !0 void @spawn(ptr, i32, i32)
declare void @register(ptr)
;; potential_constants %given = {7} | potential_constants %unknown = anything
define internal void @called_back(i32 %given, i32 %unknown) { ret void }
;; potential_constants %x = anything | callers = anything
define internal void @registered(i32 %x) { ret void }
;; potential_constants %x = anything
define internal void @called_with_another_type(i32 %x) { ret void }
; `!callback` does not say that the broker calls nothing else.
;; nounwind = no
define void @starts() {
  call void @spawn(ptr @called_back, i32 1, i32 7)
  call void @registered(i32 1)  call void @register(ptr @registered)
  call void @called_with_another_type(i32 1)  call void @called_with_another_type(i64 1)
  ret void
}
!0 = !{!1}
!1 = !{i64 0, i64 2, i64 -1, i1 false}

;; norecurse = no
define i32 @calls_itself_in_assembly(i32 %n) {
  %r = call i32 asm "call calls_itself_in_assembly", "={ax},{di}"(i32 %n)
  ret i32 %r
}

;; norecurse = no
define i32 @calls_a_pointer_in_assembly(ptr %f) {
  %r = call i32 asm "call *$1", "={ax},r"(ptr %f)
  ret i32 %r
}

;; norecurse = yes
define i32 @computes_in_assembly(i32 %n) {
  %r = call i32 asm "bswap $0", "=r,0"(i32 %n)
  ret i32 %r
}

@named_by_an_operand = internal global i32 0
declare void @llvm.unheard.of(metadata)

;; unused @named_by_an_operand = no
define void @passes_metadata() {
  call void @llvm.unheard.of(metadata !{ptr @named_by_an_operand})
  ret void
}
