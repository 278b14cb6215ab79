; What a use that must run proves of a value.
declare void @unknown()
declare void @take(ptr) nounwind willreturn
declare void @llvm.assume(i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

;; nonnull %p = yes | noundef %p = yes | align %p = 8 | dereferenceable %p = 4
define void @accessed(ptr %p) { store i32 0, ptr %p, align 8  ret void }
;; nonnull %p = yes | align %p = 8 | dereferenceable %p = 4
define void @accessed_by_a_callee(ptr %p) { call void @accessed(ptr %p)  ret void }
;; nonnull %p = yes | dereferenceable %p = 4
define void @tail_calls(ptr %p) { musttail call void @accessed(ptr %p)  ret void }
;; nonnull %p = no | noundef %p = no | align %p = 1 | dereferenceable %p = 0
define void @may_not_get_there(ptr %p) { call void @unknown()  store i32 0, ptr %p  ret void }
;; nonnull %p = no
define void @volatile_store_first(ptr %p, ptr %port) { store volatile i8 0, ptr %port  store i8 0, ptr %p  ret void }
;; nonnull %p = no | dereferenceable %p = 0
define void @on_one_path(ptr %p, i1 %c) { br i1 %c, label %a, label %b  a: store i32 0, ptr %p  ret void  b: ret void }
;; dereferenceable %p = 2 | align %p = 2 | noundef %c = yes
define void @on_both_paths(ptr %p, i1 %c) { br i1 %c, label %a, label %b  a: store i32 0, ptr %p  ret void  b: store i16 0, ptr %p  ret void }
;; nonnull %p = no
define void @after_a_loop_that_may_spin(ptr %p, i1 %c) { br label %loop  loop: br i1 %c, label %loop, label %done  done: store i8 0, ptr %p  ret void }
;; nonnull %p = no | dereferenceable %p = 0
define void @volatile(ptr %p) { %v = load volatile i32, ptr %p  ret void }
;; nonnull %p = yes | dereferenceable %p = 8
define void @atomic(ptr %p) { %v = atomicrmw add ptr %p, i64 1 monotonic  ret void }
; Another thread may free the object once it has seen this.
;; nonnull %p = yes | dereferenceable %p = 0
define void @releases(ptr %p) { %v = atomicrmw add ptr %p, i64 1 seq_cst  ret void }
;; nonnull %p = no | dereferenceable %p = 4
define void @valid_null(ptr %p) null_pointer_is_valid { store i32 0, ptr %p  ret void }
;; nonnull %p = no
define void @callee_may_use_null(ptr %p) { call void @valid_null(ptr %p)  ret void }
;; nonnull %p = no
define void @other_address_space(ptr addrspace(3) %p) { store i32 0, ptr addrspace(3) %p  ret void }
;; nonnull %p = yes | dereferenceable %p = 12 | align %p = 8
define void @inbounds(ptr %p) { %q = getelementptr inbounds i8, ptr %p, i64 8  store i32 0, ptr %q, align 16  ret void }
;; nonnull %p = no | dereferenceable %p = 0 | align %p = 4
define void @not_inbounds(ptr %p) { %q = getelementptr i8, ptr %p, i64 8  store i32 0, ptr %q  ret void }
;; dereferenceable %p = 0
define void @backwards(ptr %p) { %q = getelementptr inbounds i8, ptr %p, i64 -4  store i32 0, ptr %q  ret void }
;; nonnull %p = no | align %p = 1
define void @only_poison(ptr %p) { call void @take(ptr nonnull align 8 %p)  ret void }
;; nonnull %p = yes | align %p = 8
define void @undefined_behaviour(ptr %p) { call void @take(ptr noundef nonnull align 8 %p)  ret void }
;; nonnull %p = no
define nonnull ptr @returned_as_poison(ptr %p) { ret ptr %p }
;; nonnull %p = yes
define noundef nonnull ptr @returned_defined(ptr %p) { ret ptr %p }
;; nonnull %p = no | noundef %p = no
define void @in_a_bundle(ptr %p) { call void @take(ptr null) [ "anything"(ptr %p) ]  ret void }
;; dereferenceable %p = 16
define void @filled(ptr %p) { call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)  ret void }
;; nonnull %p = no
define void @fills_nothing(ptr %p) { call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 0, i1 false)  ret void }
;; nonnull %p = yes | align %p = 32 | dereferenceable %p = 6
define void @assumed(ptr %p) { call void @llvm.assume(i1 true) [ "nonnull"(ptr %p), "align"(ptr %p, i64 32), "dereferenceable"(ptr %p, i64 6) ]  ret void }
;; align %p = 1
define void @assumed_with_an_offset(ptr %p) { call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 32, i64 1) ]  ret void }
;; nonnull %p = yes
define void @assumed_by_a_test(ptr %p) { %c = icmp ne ptr %p, null  call void @llvm.assume(i1 %c)  ret void }
;; nonnull %p = no | dereferenceable %p = 0
define void @recursion_demands_nothing(ptr %p) { call void @recursion_demands_nothing(ptr %p)  ret void }

define void @aligned_copy(ptr byval(i32) align 16 %p) { store i32 0, ptr %p, align 16  ret void }
;; dereferenceable %p = 4 | align %p = 1
define void @copied(ptr %p) { call void @aligned_copy(ptr byval(i32) align 1 %p)  ret void }
