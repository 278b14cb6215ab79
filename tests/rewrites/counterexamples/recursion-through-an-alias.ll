@g.alias = alias i32 (i32, ptr), ptr @g

declare ptr @malloc(i64)

define void @f(i32 %n, ptr %p) {
  %r = call i32 @g.alias(i32 %n, ptr null)
  ret void
}

define i32 @g(i32 %n, ptr %p) {
  %c = icmp sgt i32 %n, 0
  br i1 %c, label %then, label %after
then:
  %h = call ptr @malloc(i64 8)
  call void @f(i32 0, ptr %h)
  ret i32 0
after:
  ret i32 0
}
