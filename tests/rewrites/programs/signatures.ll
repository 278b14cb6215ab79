declare void @show(i32)
declare void @show_at(ptr captures(none) readonly)
declare void @keep(ptr)
declare void @show_kept()

;; type void (i32) | remark DeadParameter | remark DeadResult
define internal i32 @bottom(i32 %dead, i32 %x) { call void @show(i32 %x)  %r = mul i32 %x, 7  ret i32 %r }
;; type void (i32) | lacks mul
define internal i32 @middle(i32 %x, i32 %dead) { %d = mul i32 %dead, 3  %r = call i32 @bottom(i32 %d, i32 %x)  ret i32 %r }
;; type i32 (i32) | lacks xor
define i32 @handed_down_and_up(i32 %x) { %y = xor i32 %x, 5  call i32 @middle(i32 %x, i32 %y)  ret i32 0 }

;; type i32 (i32, i32)
define internal i32 @swapping(i32 %a, i32 %n, i32 %b, i32 %sum) {
  %done = icmp eq i32 %n, 0  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1  %s = add i32 %sum, %n
  %r = call i32 @swapping(i32 %b, i32 %m, i32 %a, i32 %s)  ret i32 %r
end:
  ret i32 %sum
}
define i32 @round_a_recursion(i32 %x) { %y = add i32 %x, 1  %r = call i32 @swapping(i32 %x, i32 %x, i32 %y, i32 %y)  ret i32 %r }

;; type i32 (i32)
define internal i32 @used_once(i32 %x) { call void @show(i32 %x)  %r = mul i32 %x, %x  ret i32 %r }
define i32 @one_result_is_used(i32 %x) { call i32 @used_once(i32 1)  %r = call i32 @used_once(i32 %x)  ret i32 %r }

;; type i32 (i32, i32) | lacks load | remark PromotedParameter
define internal i32 @difference(ptr %p) {
  %q = getelementptr i32, ptr %p, i64 1  %a = load i32, ptr %p  %b = load i32, ptr %q
  %r = sub i32 %a, %b  ret i32 %r
}
;; type i32 (i32, i32)
define internal i32 @handing_on(ptr %p) { %r = call i32 @difference(ptr %p)  ret i32 %r }
define i32 @two_fields(i32 %x) {
  %s = alloca [2 x i32]  %t = getelementptr i32, ptr %s, i64 1  %y = mul i32 %x, 9
  store i32 %x, ptr %s  store i32 %y, ptr %t  %r = call i32 @handing_on(ptr %s)  ret i32 %r
}

;; type i32 (i32, i32)
define internal i32 @changing_its_copy(ptr byval([2 x i32]) align 4 %p, i32 %x) {
  %odd = trunc i32 %x to i1  br i1 %odd, label %write, label %read
write:
  store i32 40, ptr %p  br label %read
read:
  %r = load i32, ptr %p  ret i32 %r
}
define i32 @by_value(i32 %x) {
  %s = alloca [2 x i32]  store i32 %x, ptr %s
  %r = call i32 @changing_its_copy(ptr byval([2 x i32]) align 4 %s, i32 %x)
  call void @show_at(ptr %s)  ret i32 %r
}

;; type i32 (ptr, ptr) | remark PointerParameterKept
define internal i32 @writing_first(ptr %p, ptr %q) { store i32 9, ptr %q  %r = load i32, ptr %p  ret i32 %r }
define i32 @through_an_alias(i32 %x) {
  %s = alloca i32  %t = alloca i32  store i32 %x, ptr %s
  %odd = trunc i32 %x to i1  %q = select i1 %odd, ptr %s, ptr %t
  %r = call i32 @writing_first(ptr %s, ptr %q)  ret i32 %r
}

;; type i32 (ptr)
define internal i32 @calling_first(ptr %p) { call void @show_kept()  %r = load i32, ptr %p  ret i32 %r }
define i32 @through_unknown_code(i32 %x) { %s = alloca i32  store i32 %x, ptr %s  call void @keep(ptr %s)  %r = call i32 @calling_first(ptr %s)  ret i32 %r }

;; type i32 (ptr, i32)
define internal i32 @reading_far(ptr %p, i32 %x) {
  %is_long = icmp eq i32 %x, 99  br i1 %is_long, label %read, label %end
read:
  %q = getelementptr i8, ptr %p, i64 1000000000  %r = load i32, ptr %q  ret i32 %r
end:
  ret i32 0
}
define i32 @past_the_slot(i32 %x) { %s = alloca i32  call void @keep(ptr %s)  %r = call i32 @reading_far(ptr %s, i32 %x)  ret i32 %r }

;; type i32 (ptr)
define internal i32 @with_wide_registers(ptr %p) "target-features"="+sse3" {
  %v = load <4 x i32>, ptr %p, align 4  %r = extractelement <4 x i32> %v, i32 0  ret i32 %r
}
define i32 @with_other_features(i32 %x) { %s = alloca [4 x i32]  store i32 %x, ptr %s  %r = call i32 @with_wide_registers(ptr %s)  ret i32 %r }

;; type i32 (ptr)
define internal i32 @reading_a_device(ptr %p) { %r = load volatile i32, ptr %p  ret i32 %r }
define i32 @volatile_load(i32 %x) { %s = alloca i32  store i32 %x, ptr %s  %r = call i32 @reading_a_device(ptr %s)  ret i32 %r }

;; type i32 (i32)
define internal i32 @returning_its_operand(i32 %x) { call void @show(i32 %x)  ret i32 %x }
;; type void ()
define internal i32 @only_returning_it(i32 %x) { call void @show(i32 1)  ret i32 %x }
define i32 @returned(i32 %x) { call i32 @returning_its_operand(i32 %x)  call i32 @only_returning_it(i32 %x)  ret i32 0 }

define internal i32 @dereference(ptr %p) { %r = load i32, ptr %p  ret i32 %r }
;; has ret i32 %x | lacks alloca
define i32 @the_next_round_sees_the_value(i32 %x) { %s = alloca i32  store i32 %x, ptr %s  %r = call i32 @dereference(ptr %s)  ret i32 %r }
