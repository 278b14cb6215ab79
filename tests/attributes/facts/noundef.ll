declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.ctlz.i32(i32, i1)

;; noundef result = yes
define i32 @wraps(i32 noundef %x) { %r = add i32 %x, 1  ret i32 %r }
;; noundef result = no
define i32 @may_overflow(i32 noundef %x) { %r = add nsw i32 %x, 1  ret i32 %r }
;; noundef result = no | noundef %x = no
define i32 @of_anything(i32 %x) { %r = add i32 %x, 1  ret i32 %r }
;; noundef result = yes
define i32 @frozen(i32 %x) { %r = freeze i32 %x  ret i32 %r }
;; noundef %short = yes | noundef %any = no
define void @shifts(i32 noundef %x) { %short = shl i32 %x, 31  %any = shl i32 1, %x  ret void }
;; noundef %sum = yes | noundef %fast = no | noundef %whole = no
define void @floats(float noundef %x) { %sum = fadd float %x, %x  %fast = fadd nnan float %x, %x  %whole = fptosi float %x to i8  ret void }
;; noundef %most = yes | noundef %zeros = no
define void @intrinsics(i32 noundef %x) { %most = call i32 @llvm.smax.i32(i32 %x, i32 0)  %zeros = call i32 @llvm.ctlz.i32(i32 %x, i1 true)  ret void }
;; noundef %plain = no | noundef %marked = yes
define void @loads(ptr %p) { %plain = load i32, ptr %p  %marked = load i32, ptr %p, !noundef !{}  ret void }
;; noundef %half = no | noundef %whole = yes
define void @aggregates(i8 noundef %x) { %half = insertvalue { i8, i8 } poison, i8 %x, 0  %whole = insertvalue { i8, i8 } %half, i8 %x, 1  ret void }
;; noundef result = no
define <2 x i8> @undefined_lane() { ret <2 x i8> <i8 0, i8 undef> }
;; noundef result = no
define <2 x i8> @poison_in_a_mask(<2 x i8> noundef %v) { %r = shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> <i32 0, i32 poison>  ret <2 x i8> %r }
;; noundef result = no
define i8 @chosen_by_poison(i1 %c) { %r = select i1 %c, i8 1, i8 2  ret i8 %r }
;; noundef %inside = yes | noundef %outside = no
define void @offsets(ptr dereferenceable(8) %p) { %inside = getelementptr inbounds i8, ptr %p, i64 8  %outside = getelementptr inbounds i8, ptr %p, i64 9  ret void }
;; noundef result = yes
define range(i8 0, 16) i8 @keeps_its_range(i8 noundef %x) { %r = and i8 %x, 15  ret i8 %r }
;; noundef result = no
define align 8 ptr @may_break_its_alignment(ptr noundef %p) { ret ptr %p }
;; noundef result = no
define nofpclass(nan) float @may_break_its_class(float noundef %x) { ret float %x }
; With `noundef` on the callee, the poison that this call's `range` makes would be undefined.
;; noundef result = no
define i32 @ranged_by_its_call(i32 noundef %x) { ret i32 %x }
;; noundef result = no
define i32 @range_at_the_call(i32 noundef %x) { %r = call range(i32 0, 2) i32 @ranged_by_its_call(i32 %x)  ret i32 %r }

;; noundef %good = yes | noundef %bad = no | noundef %marked = no
define internal void @callee(i8 %good, i8 %bad, ptr %marked) { ret void }
define void @caller(ptr noundef %p) { call void @callee(i8 1, i8 undef, ptr nonnull %p)  ret void }
