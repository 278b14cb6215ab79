; Values that go through memory.
@table = constant [3 x i16] [i16 1, i16 2, i16 3]
@replaceable = weak constant i32 1
@visible = global i32 1
@private = internal global i32 1
@leaked = internal global i32 1
@box = global ptr @leaked
declare void @keep(ptr)
declare void @unknown()
declare ptr @calloc(i64, i64)
declare i32 @setjmp(ptr) returns_twice
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

;; potential_constants %any = {1, 2, 3} | potential_constants %two = {131073} | potential_constants %volatile = anything
define void @tables(i64 %i) {
  %p = getelementptr inbounds i16, ptr @table, i64 %i  %any = load i16, ptr %p
  %two = load i32, ptr @table, align 2  %volatile = load volatile i16, ptr @table
  ret void
}
;; potential_constants %private = {1, 2} | potential_constants %visible = anything
;; potential_constants %leaked = anything | potential_constants %replaceable = anything
define void @globals() {
  %private = load i32, ptr @private  %visible = load i32, ptr @visible
  %leaked = load i32, ptr @leaked  %replaceable = load i32, ptr @replaceable
  ret void
}
define void @sets_private() { store i32 2, ptr @private  ret void }

;; loaded_values %v = {%x}
define void @overwritten(i32 %x) { %s = alloca i32  store i32 1, ptr %s  store i32 %x, ptr %s  call void @unknown()  %v = load i32, ptr %s  ret void }
;; potential_constants %v = {1, 2}
define void @on_one_path(i1 %c) {
  %s = alloca i32  store i32 1, ptr %s  br i1 %c, label %set, label %join
set: store i32 2, ptr %s  br label %join
join: %v = load i32, ptr %s  ret void
}
;; potential_constants %before = {1} | potential_constants %after = anything
define void @escapes() {
  %s = alloca i32  store i32 1, ptr %s  call void @unknown()  %before = load i32, ptr %s
  call void @keep(ptr %s)  store i32 1, ptr %s  call void @unknown()  %after = load i32, ptr %s
  ret void
}
;; potential_constants %v = anything
define void @partly_overwritten(i8 %x) { %s = alloca i32  store i32 1, ptr %s  store i8 %x, ptr %s  %v = load i32, ptr %s  ret void }
;; potential_constants %v = anything
define void @changed_atomically() { %s = alloca i32  store i32 1, ptr %s  %o = atomicrmw add ptr %s, i32 1 monotonic  %v = load i32, ptr %s  ret void }
;; potential_constants %v = anything
define void @in_a_bundle() { %s = alloca i32  store i32 1, ptr %s  call void @unknown() [ "anything"(ptr %s) ]  %v = load i32, ptr %s  ret void }
;; potential_constants %v = {1, 2}
define void @plain_offset_comes_back() {
  %s = alloca i32  store i32 1, ptr %s
  %far = getelementptr i8, ptr %s, i64 1000  %back = getelementptr i8, ptr %far, i64 -1000
  call void @set_two(ptr %back)  %v = load i32, ptr %s
  ret void
}
define void @set_two(ptr %p) { store i32 2, ptr %p  ret void }
define void @set_own_copy(ptr byval(i32) %p) { store i32 2, ptr %p  ret void }
;; potential_constants %v = {1}
define void @copied_for_a_call() { %s = alloca i32  store i32 1, ptr %s  call void @set_own_copy(ptr byval(i32) %s)  %v = load i32, ptr %s  ret void }
;; potential_constants %v = {5}
define internal void @reads_its_copy(ptr byval(i32) %p) { %v = load i32, ptr %p  ret void }
define void @passes_five() { %s = alloca i32  store i32 5, ptr %s  call void @reads_its_copy(ptr byval(i32) %s)  ret void }
;; potential_constants %zeroed = {0} | potential_constants %filled = {257} | potential_constants %copied = {2}
define void @in_bulk() {
  %s = alloca [3 x i16]  %second = getelementptr i16, ptr %s, i64 1
  %heap = call ptr @calloc(i64 1, i64 4)  %zeroed = load i32, ptr %heap
  call void @llvm.memset.p0.i64(ptr %s, i8 1, i64 6, i1 false)  %filled = load i16, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr @table, i64 6, i1 false)  %copied = load i16, ptr %second
  ret void
}
;; potential_constants %same = {1} | potential_constants %aliased = anything | potential_constants %fenced = anything
define void @through_arguments(ptr %p, ptr %q) {
  store i32 1, ptr %p  %same = load i32, ptr %p
  store i32 2, ptr %q  %aliased = load i32, ptr %p
  store i32 1, ptr %p  fence acquire  %fenced = load i32, ptr %p
  ret void
}
;; potential_constants %v = {1, 2, undef}
define void @jumps_back(ptr %buffer) {
  %s = alloca i32  store i32 1, ptr %s  %r = call i32 @setjmp(ptr %buffer)
  %v = load i32, ptr %s  store i32 2, ptr %s  call void @unknown()
  ret void
}

;; pointer_info %p = reads 0..2; writes 8..12
define void @fields(ptr %p) { %v = load i16, ptr %p  %q = getelementptr i8, ptr %p, i64 8  call void @set_two(ptr %q)  ret void }
;; pointer_info %p = writes any bytes
define void @unknown_offset(ptr %p, i64 %i) { %q = getelementptr i8, ptr %p, i64 %i  store i8 0, ptr %q  ret void }
;; pointer_info %p = writes 0..1; escapes
define void @stored_away(ptr %p) { store i8 0, ptr %p  store ptr %p, ptr @box  ret void }
