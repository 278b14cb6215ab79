; The store through %q writes %a, though the pointer passes a load with metadata.

define i32 @main(i32 %argc) {
entry:
  %a = alloca i32
  %b = alloca i32
  %r = alloca ptr
  %p = alloca ptr
  store i32 1, ptr %a
  store ptr %a, ptr %r
  store ptr %b, ptr %p
  %c = icmp eq i32 %argc, 1
  br i1 %c, label %then, label %join
then:
  %ref = load ptr, ptr %r, !noundef !{}
  store ptr %ref, ptr %p
  br label %join
join:
  %q = load ptr, ptr %p
  store i32 9, ptr %q
  %v = load i32, ptr %a
  ret i32 %v
}
