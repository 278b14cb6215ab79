; Once the callbacks write their globals by name, @broker writes more than argument memory.

@a = global i32 0
@b = global i32 0
define internal void @set_a(ptr %p) noinline {
  store i32 1, ptr %p
  ret void
}
define internal void @set_b(ptr %p) noinline {
  store i32 2, ptr %p
  ret void
}
define internal void @broker(ptr %f, ptr %p) noinline !callback !0 {
  call void %f(ptr %p)
  ret void
}
define i32 @main() {
  call void @broker(ptr @set_a, ptr @a)
  call void @broker(ptr @set_b, ptr @b)
  %x = load i32, ptr @a
  %y = load i32, ptr @b
  %s = add i32 %x, %y
  ret i32 %s
}
!0 = !{!1}
!1 = !{i64 0, i64 1, i1 false}
