; flags: --closed-world --passes attributor
declare ptr @malloc(i64)

define void @f() {
  %h = call ptr @malloc(i64 192)
  %q = getelementptr i8, ptr %h, i64 28
  call void @helper1(ptr %q)
  ret void
}

define void @helper2(ptr %p) {
  store i32 4, ptr %p, align 4
  ret void
}

define void @helper1(ptr %p) personality ptr null {
  invoke void @helper2(ptr dereferenceable(8) %p) to label %normal unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  resume { ptr, i32 } zeroinitializer
normal:
  ret void
}
