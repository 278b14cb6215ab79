; LangRef, align: a result attribute on the declaration holds at every call of it. And valloc(3)
; gives a page's start, and LLVM marks it as an allocator with no word of that. Either way the
; stores are aligned, and on a slot with `align 16` they are undefined.

declare noalias align 64 ptr @grab_line(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="lines"
declare noalias ptr @valloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare void @use(ptr captures(none)) nofree nosync

; CHECK-LABEL: define {{.*}}@from_pool(
; CHECK-NOT: alloca {{.*}}align {{(1|2|4|8|16|32)$}}
define void @from_pool(<16 x float> %lanes) {
  %line = call ptr @grab_line(i64 64)
  store <16 x float> %lanes, ptr %line, align 64
  call void @use(ptr %line)
  ret void
}

; CHECK-LABEL: define {{.*}}@from_page(
; CHECK-NOT: alloca {{.*}}align {{(1|2|4|8|16|32)$}}
define void @from_page(<16 x float> %lanes) {
  %page = call ptr @valloc(i64 64)
  store <16 x float> %lanes, ptr %page, align 64
  call void @use(ptr %page)
  ret void
}
