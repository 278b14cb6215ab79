; What is known of a pointer from where it comes.
@array = global [4 x i32] zeroinitializer, align 16
@optional = extern_weak global i32
declare ptr @malloc(i64)
declare void @free(ptr)
declare ptr @llvm.ptrmask.p0.i64(ptr, i64)

;; nonnull result = yes | align result = 16 | dereferenceable result = 16 | underlying_objects result = {@array}
define ptr @global() { ret ptr @array }
;; nonnull result = no | dereferenceable result = 0
define ptr @weak_global() { ret ptr @optional }
;; nonnull result = yes | align result = 4 | dereferenceable result = 12 | underlying_objects result = {@array}
define ptr @member() { %p = call ptr @global()  %q = getelementptr inbounds i8, ptr %p, i64 4  ret ptr %q }
;; nonnull result = no | align result = 8 | dereferenceable result = 0
define ptr @indexed(i64 %i) { %q = getelementptr [8 x i8], ptr @array, i64 %i  ret ptr %q }
;; nonnull result = yes
define ptr @cannot_wrap(ptr nonnull %p, i64 %i) { %q = getelementptr nuw i8, ptr %p, i64 %i  ret ptr %q }
;; nonnull result = no
define ptr @valid_null(ptr nonnull %p, i64 %i) null_pointer_is_valid { %q = getelementptr inbounds i8, ptr %p, i64 %i  ret ptr %q }
;; nonnull result = no | align result = 64 | dereferenceable result = 0
define ptr @masked() { %q = call ptr @llvm.ptrmask.p0.i64(ptr @array, i64 -64)  ret ptr %q }
;; nonnull result = no
define ptr @cast(ptr addrspace(3) nonnull %p) { %q = addrspacecast ptr addrspace(3) %p to ptr  ret ptr %q }
;; nonnull result = no | align result = 1
define ptr @frozen_poison(ptr nonnull align 8 %p) { %q = freeze ptr %p  ret ptr %q }
;; nonnull result = no | dereferenceable result = 0 | dereferenceable_or_null result = 16 | underlying_objects result = {@array, null}
define ptr @or_null(i1 noundef %c) { %q = select i1 %c, ptr @array, ptr null  ret ptr %q }
;; nonnull result = yes | dereferenceable result = 0
define ptr @chosen_by_poison(i1 %c, ptr dereferenceable(4) %p) { %q = select i1 %c, ptr @array, ptr %p  ret ptr %q }
;; nonnull result = yes
define ptr @guarded(ptr %p) { %c = icmp eq ptr %p, null  br i1 %c, label %a, label %b  a: ret ptr @array  b: ret ptr %p }
;; nonnull result = no
define ptr @guarded_the_other_way(ptr %p) { %c = icmp ne ptr %p, null  br i1 %c, label %a, label %b  a: ret ptr @array  b: ret ptr %p }
;; nonnull result = no | dereferenceable_or_null %p = 24 | dereferenceable_or_null result = 0 | underlying_objects result = {%p}
define ptr @allocated() { %p = call ptr @malloc(i64 24)  ret ptr %p }
;; dereferenceable result = 0
define ptr @freed(ptr dereferenceable(8) %p) { call void @free(ptr %p)  ret ptr %p }
;; dereferenceable result = 0
define ptr @frame_is_gone() { %s = alloca i64  ret ptr %s }
;; nonnull %q = yes | align %q = 8 | dereferenceable %q = 8 | underlying_objects %q = anything
define void @metadata(ptr %p) { %q = load ptr, ptr %p, !nonnull !{}, !align !{i64 8}, !dereferenceable !{i64 8}  ret void }
;; align result = 4 | dereferenceable result = 0 | underlying_objects result = {@array}
define ptr @walks(i1 %c) {
entry: br label %loop
loop: %p = phi ptr [ @array, %entry ], [ %q, %loop ]  %q = getelementptr inbounds i32, ptr %p, i64 1  br i1 %c, label %loop, label %done
done: ret ptr %p
}

;; nonnull %p = yes | align %p = 8 | dereferenceable %p = 8
define internal void @from_callers(ptr %p) { ret void }
;; nonnull %p = no
define internal void @once_null(ptr %p) { ret void }
;; dereferenceable %p = 0
define internal void @after_free(ptr %p) { ret void }
;; align %p = 1
define internal void @gets_a_copy(ptr byval(i8) align 1 %p) { ret void }
define void @caller(ptr dereferenceable(8) %heap) {
  %s = alloca i64, align 8
  call void @from_callers(ptr %s)  call void @from_callers(ptr @array)
  call void @once_null(ptr %s)  call void @once_null(ptr null)
  call void @gets_a_copy(ptr byval(i8) align 1 @array)
  call void @free(ptr %heap)  call void @after_free(ptr %heap)
  ret void
}

;; address_spaces %flat = {3} | address_spaces %moved = {3} | address_spaces %either = {1, 3}
define void @spaces(ptr addrspace(3) %a, ptr addrspace(1) %b, i1 %c) {
  %flat = addrspacecast ptr addrspace(3) %a to ptr  %other = addrspacecast ptr addrspace(1) %b to ptr
  %moved = getelementptr i8, ptr %flat, i64 4
  %either = select i1 %c, ptr %flat, ptr %other
  call void @given_a_space(ptr %moved)
  ret void
}
;; address_spaces %p = {3}
define internal void @given_a_space(ptr %p) { ret void }
;; address_spaces %p = anything
define void @given_any_space(ptr %p) { ret void }
