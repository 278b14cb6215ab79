; A name is not always its body, a body is not always all that runs, and an address is not an object.
target triple = "x86_64-unknown-linux-gnu"

@pool = internal global i32 0
@of_preemptible = internal alias void (), ptr @preemptible
@of_fixed = internal alias void (), ptr @fixed
@root = internal global ptr @sqrt

declare double @sqrt(double)
declare ptr @llvm.coro.free(token, ptr readonly captures(none)) nounwind memory(argmem: read)
declare void @calls_back() norecurse
declare void @show(ptr)

define void @preemptible() { ret void }
define dso_local void @fixed() { ret void }

;; call_targets call = anything
define void @calls_preemptible() { call void @of_preemptible()  ret void }
;; call_targets call = {@fixed}
define void @calls_fixed() { call void @of_fixed()  ret void }

; It raises a floating-point exception, which strict code may test.
;; keeps call double
define void @strict(double %x) strictfp {
  %f = load ptr, ptr @root
  %r = call double %f(double %x) strictfp
  ret void
}

;; captures %frame = address, provenance
define ptr @frame_memory(ptr %frame) {
  %memory = call ptr @llvm.coro.free(token none, ptr %frame)
  ret ptr %memory
}

;; nounwind = no
define void @profiled() "instrument-function-entry-inlined"="mcount" { ret void }

;; norecurse = no
define void @reentered() { call void @calls_back()  ret void }

;; potential_constants result = anything
define internal noalias ptr @declares_it() { ret ptr @pool }
;; keeps @show(ptr noundef nonnull align 4 %block)
define void @trusts_the_callee() {
  %block = call ptr @declares_it()
  call void @show(ptr noundef %block)
  ret void
}
;; returned %p = no
define noalias ptr @adopts(ptr %p) { ret ptr %p }
;; potential_constants result = {null}
define noalias ptr @out_of_memory() { ret ptr null }
