; LangRef, dereferenceable: the attribute allows speculative loads, and only in an assume bundle is
; that limited to one point. LLVM takes it for the whole body, so it hoists the guarded load of
; %block above its guard, after @release may have unmapped it.

declare void @release(ptr)

; CHECK-LABEL: define {{.*}}@total(
; CHECK-NOT: dereferenceable
; CHECK-SAME: {{[{]$}}
define i32 @total(ptr %block, i1 %still_there) {
entry:
  %first = load i32, ptr %block, align 4
  call void @release(ptr %block)
  br i1 %still_there, label %again, label %done
again:
  %second = load i32, ptr %block, align 4
  br label %done
done:
  %last = phi i32 [ 0, %entry ], [ %second, %again ]
  %sum = add i32 %first, %last
  ret i32 %sum
}
