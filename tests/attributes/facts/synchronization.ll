declare void @unknown()
declare void @pure() memory(none)
declare void @reader() memory(read)
declare void @free(ptr)
declare void @barrier() convergent memory(none)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare token @llvm.experimental.convergence.entry()

;; nosync = yes | nofree = yes | nofree_argument %p = yes
define void @plain(ptr %p) { store i32 0, ptr %p  ret void }
;; nosync = no
define void @volatile(ptr %p) { %v = load volatile i32, ptr %p  ret void }
;; nosync = yes
define void @relaxed(ptr %p) { %v = atomicrmw add ptr %p, i32 1 monotonic  ret void }
;; nosync = no
define void @acquire(ptr %p) { %v = load atomic i32, ptr %p acquire, align 4  ret void }
;; nosync = no
define void @ordered_on_failure(ptr %p) { %v = cmpxchg ptr %p, i32 0, i32 1 monotonic acquire  ret void }
;; nosync = no
define void @fence() { fence release  ret void }
;; nosync = yes
define void @signal_fence() { fence syncscope("singlethread") seq_cst  ret void }
;; nosync = yes
define void @fill(ptr %p) { call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)  ret void }
;; nosync = no
define void @volatile_fill(ptr %p) { call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true)  ret void }
;; nosync = no | nofree = no
define void @calls_unknown() { call void @unknown()  ret void }
;; nosync = yes | nofree = yes
define void @calls_pure() { call void @pure()  ret void }
;; nosync = no | nofree = yes
define void @calls_reader() { call void @reader()  ret void }
;; nosync = no | nofree = no
define void @bundle(ptr %p) { call void @plain(ptr %p) [ "anything"() ]  ret void }
;; nofree = no | nofree_argument %p = no | nofree_argument %q = yes
define void @frees(ptr %p, ptr %q) { call void @free(ptr %p)  store i8 0, ptr %q  ret void }
;; nofree_argument %p = no
define void @frees_a_copy(ptr %p, ptr %box) {
  store ptr %p, ptr %box  %copy = load ptr, ptr %box  call void @free(ptr %copy)  ret void
}

;; nosync = no | nonconvergent = no
define void @waits() convergent { call void @barrier()  ret void }
;; nonconvergent = no
define void @calls_waits() convergent { call void @waits()  ret void }
;; nonconvergent = yes
define void @needless() convergent { call void @pure()  ret void }
;; nonconvergent = yes | nosync = yes
define void @calls_needless() convergent { call void @needless() convergent  ret void }
;; nonconvergent = no
define void @convergent_pointer(ptr %f) convergent { call void %f() convergent  ret void }
;; nonconvergent = no
define void @token() convergent { %t = call token @llvm.experimental.convergence.entry()  ret void }
