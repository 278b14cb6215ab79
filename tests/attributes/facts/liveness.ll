@handlers = global ptr @in_a_table
@orphan = internal global ptr @in_an_orphan
declare void @take(ptr)
declare void @llvm.assume(i1)
declare void @quiet() nounwind
declare i32 @__C_specific_handler(...)

;; live_blocks = {%a, %entry}
define void @constant_branch() { entry: br i1 true, label %a, label %b  a: ret void  b: call void @called_from_dead_code()  ret void }
;; live_blocks = anything
define void @any_branch(i1 %c) { entry: br i1 %c, label %a, label %b  a: call void @called()  ret void  b: ret void }
;; live_blocks = {%entry, %low, %other}
define void @switch_on_a_range(i8 %x) {
entry: %k = and i8 %x, 15  switch i8 %k, label %other [ i8 1, label %low  i8 16, label %high ]
low: ret void
high: ret void
other: ret void
}
;; live_blocks = {%b, %entry}
define void @computed_goto() { entry: indirectbr ptr blockaddress(@computed_goto, %b), [label %a, label %b]  a: ret void  b: ret void }
;; live_blocks = anything
define void @catches_hardware_faults() personality ptr @__C_specific_handler {
  invoke void @quiet() to label %done unwind label %pad
pad: %e = cleanuppad within none []  cleanupret from %e unwind to caller
done: ret void
}

;; unused = no
define internal void @called() { ret void }
;; unused = yes
define internal void @called_from_dead_code() { ret void }
;; unused = yes
define internal void @calls_only_itself() { call void @calls_only_itself()  ret void }
;; unused = no
define internal void @in_a_table() { ret void }
;; unused = yes | unused @orphan = yes | unused @handlers = no
define internal void @in_an_orphan() { ret void }

; Undefined behaviour ends a path, and poison alone does not.
;; noreturn = yes
define void @branches_on_poison() { br i1 poison, label %a, label %b  a: ret void  b: ret void }
;; noreturn = no
define void @branches_on_frozen_poison() { %c = freeze i1 poison  br i1 %c, label %a, label %b  a: ret void  b: ret void }
;; noreturn = yes
define void @stores_through_null() { store i8 0, ptr null  ret void }
;; noreturn = no
define void @volatile_null() { store volatile i8 0, ptr null  ret void }
;; noreturn = no
define void @valid_null() null_pointer_is_valid { store i8 0, ptr null  ret void }
;; noreturn = no
define void @null_of_another_space() { store i8 0, ptr addrspace(1) null  ret void }
;; noreturn = no
define void @stores_poison(ptr %p) { store i8 poison, ptr %p  ret void }
;; noreturn = yes
define void @divides_by_zero(i8 %x) { %r = udiv i8 %x, 0  ret void }
;; noreturn = yes
define void @calls_null() { call void null()  ret void }
;; noreturn = yes
define void @assumes_false() { call void @llvm.assume(i1 false)  ret void }
;; noreturn = no
define void @passes_poison() { call void @take(ptr nonnull null)  ret void }
;; noreturn = yes
define void @passes_poison_as_defined() { call void @take(ptr noundef nonnull null)  ret void }
;; noreturn = no
define nonnull ptr @returns_poison() { ret ptr null }
;; noreturn = yes
define noundef i8 @returns_undef_as_defined() { ret i8 undef }
