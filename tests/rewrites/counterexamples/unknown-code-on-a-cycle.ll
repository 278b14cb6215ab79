; flags: --call-graph points-to --closed-world
define void @f() {
  %p = call ptr @helper0(ptr null, ptr null, i32 5)
  store ptr @helper0, ptr null
  ret void
}

define ptr @zalloc_outer() {
  ret ptr @zalloc
}

define ptr @helper0(ptr %a, ptr %b, i32 %n) {
  %p = call ptr %b(ptr null, ptr null, i32 0)
  ret ptr null
}

define ptr @zalloc(i64 %size) {
  ret ptr null
}
