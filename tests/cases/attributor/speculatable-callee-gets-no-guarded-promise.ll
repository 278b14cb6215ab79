; LangRef, speculatable: the function has no undefined behaviour, even where its call is dead. With
; `noundef nonnull` from its one guarded call it has, and opt -O2 hoists the call and drops the test.

; CHECK-NOT: {{noundef nonnull[^)]*%key\)([[:space:]]|[[:print:]])*attributes #[0-9]+ = [{][^}]* speculatable }}
define internal i64 @hash(ptr %key) noinline nounwind speculatable willreturn memory(none) {
  %bits = ptrtoint ptr %key to i64
  ret i64 %bits
}

define i64 @hash_or_seven(ptr noundef %maybe) {
entry:
  %is_set = icmp ne ptr %maybe, null
  br i1 %is_set, label %some, label %done
some:
  %hashed = call i64 @hash(ptr %maybe)
  br label %done
done:
  %result = phi i64 [ %hashed, %some ], [ 7, %entry ]
  ret i64 %result
}
