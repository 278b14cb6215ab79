; %first must not become @g while %any stays based on the noalias argument.

@g = global [2 x i32] zeroinitializer
define internal i32 @f(ptr noalias %p, i64 %i) noinline {
  %first = getelementptr i8, ptr %p, i64 -4
  %any = getelementptr i8, ptr %p, i64 %i
  store i32 1, ptr %first
  store i32 2, ptr %any
  %v = load i32, ptr %first
  ret i32 %v
}
define i32 @main(i32 %argc) {
  %n = sext i32 %argc to i64
  %i = mul i64 %n, -4
  call i32 @f(ptr getelementptr inbounds (i8, ptr @g, i64 4), i64 %i)
  %v = call i32 @f(ptr getelementptr (i32, ptr @g, i64 1), i64 %i)
  ret i32 %v
}
