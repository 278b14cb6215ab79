; flags: --call-graph points-to --only soundness
define void @f(ptr byval(i64) %p) {
  call void @h()
  ret void
}

define void @h() "instrument-function-entry-inlined"="mcount" {
  %s = alloca [2 x i32], align 8
  ret void
}
