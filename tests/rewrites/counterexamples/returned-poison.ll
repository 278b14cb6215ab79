define internal i32 @helper3(i32 %x) {
  ret i32 %x
}
define i32 @helper4(i32 %x) {
  %r1 = call i32 @helper3(i32 1)
  %r2 = call i32 @helper3(i32 poison) [ "deopt"(ptr null) ]
  ret i32 %r2
}
