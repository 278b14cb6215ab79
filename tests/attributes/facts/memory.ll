@global = global i32 0
@table = constant [2 x i32] [i32 1, i32 2]
declare void @hidden() memory(inaccessiblemem: write)
declare void @fill(ptr) memory(argmem: write)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

;; memory = none
define i32 @own_frame() { %s = alloca i32  call void @fill(ptr %s)  %v = load i32, ptr %s  ret i32 %v }
;; memory = none
define i32 @constant(i64 %i) { %p = getelementptr i32, ptr @table, i64 %i  %v = load i32, ptr %p  ret i32 %v }
;; memory = argmem: read
define i32 @reads(ptr %p) { %v = load i32, ptr %p  ret i32 %v }
;; memory = argmem: write | memory call = argmem: write
define void @writes(ptr %p) { call void @fill(ptr %p)  ret void }
;; memory = argmem: readwrite | readonly %from = yes | writeonly %to = yes
define void @copies(ptr %to, ptr %from) { call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)  ret void }
;; memory = inaccessiblemem: write
define void @calls_hidden() { call void @hidden()  ret void }
;; memory = write, argmem: none, inaccessiblemem: none
define void @passes_a_global() { call void @fill(ptr @global)  ret void }
;; memory = write, argmem: read, inaccessiblemem: none
define void @through_a_loaded_pointer(ptr %p) { %q = load ptr, ptr %p  store i32 0, ptr %q  ret void }
;; memory = write, inaccessiblemem: none
define void @through_an_integer(ptr %p) { %n = ptrtoint ptr %p to i64  %q = inttoptr i64 %n to ptr  store i32 0, ptr %q  ret void }
;; memory = write, inaccessiblemem: none
define void @through_an_aggregate({ ptr } %s) { %q = extractvalue { ptr } %s, 0  store i32 0, ptr %q  ret void }
;; memory = argmem: read, inaccessiblemem: readwrite
define i32 @volatile(ptr %p) { %v = load volatile i32, ptr %p  ret i32 %v }
;; memory = argmem: readwrite
define void @relaxed(ptr %p) { %v = atomicrmw add ptr %p, i32 1 monotonic  ret void }
;; memory = readwrite, argmem: none
define void @fence() { fence acquire  ret void }
;; memory = readwrite, argmem: none
define void @bundle() { %v = call i32 @own_frame() [ "anything"() ]  ret void }
;; memory = read, argmem: none
define void @deoptimizes() { %v = call i32 @own_frame() [ "deopt"() ]  ret void }
;; memory = none
define void @dead_store() { br i1 false, label %dead, label %done  dead: store i32 0, ptr @global  ret void  done: ret void }
;; memory = write, argmem: none, inaccessiblemem: none
define void @valid_null() null_pointer_is_valid { store i32 0, ptr null  ret void }
;; memory = write, inaccessiblemem: none
define void @recurses_on_a_global(ptr %p) { store i32 0, ptr %p  call void @recurses_on_a_global(ptr @global)  ret void }
define void @may_use_null(ptr %p) null_pointer_is_valid { store i32 0, ptr %p  ret void }
;; memory = write, argmem: none, inaccessiblemem: none
define void @passes_null() { call void @may_use_null(ptr null)  ret void }

define void @changes_its_copy(ptr byval(i32) %p) { store i32 1, ptr %p  ret void }
;; memory = argmem: read
define void @copies_for_a_call(ptr %p) { call void @changes_its_copy(ptr byval(i32) %p)  ret void }
