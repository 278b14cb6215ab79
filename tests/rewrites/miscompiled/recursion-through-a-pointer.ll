; @note is inlined into @walk, so a slot in place of its block would overflow the stack.

declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @write(i32, ptr captures(none) readonly, i64) nofree nocallback nounwind
@next = global ptr @walk
define internal void @note(i32 %n) {
  %p = call ptr @malloc(i64 128)
  store i32 %n, ptr %p
  call i64 @write(i32 1, ptr %p, i64 0)
  call void @free(ptr %p)
  ret void
}
define i32 @walk(i32 %n) {
  %z = icmp eq i32 %n, 0
  br i1 %z, label %done, label %more
more:
  call void @note(i32 %n)
  %m = sub i32 %n, 1
  %f = load ptr, ptr @next
  %r = call i32 %f(i32 %m)
  %s = xor i32 %r, 1
  ret i32 %s
done:
  ret i32 0
}
define i32 @main() {
  %r = call i32 @walk(i32 200000)
  ret i32 %r
}
