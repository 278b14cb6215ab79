declare void @show(i32)

@count = linkonce_odr global i32 0
@address = global ptr @square

define linkonce_odr i32 @square(i32 %x) { %r = mul i32 %x, %x  ret i32 %r }
;; has @square(
define weak_odr i32 @unused_square(i32 %x, ptr %nothing) { %r = call i32 @square(i32 %x)  ret i32 3 }
;; lacks call | has ret i32 3
define i32 @through_two_copies(i32 %x) { %r = call i32 @unused_square(i32 %x, ptr null)  ret i32 %r }

;; has @square.internalized( | has icmp eq ptr %p, @square
define i32 @the_address_stays(i32 %x) {
  %p = load ptr, ptr @address  %same = icmp eq ptr %p, @square  %r = call i32 @square(i32 %x)
  %s = select i1 %same, i32 %r, i32 -1  ret i32 %s
}

define linkonce_odr i32 @next() { %old = load i32, ptr @count  %new = add i32 %old, 1  store i32 %new, ptr @count  ret i32 %new }
;; has @next.internalized(
define i32 @a_static_variable_is_shared(i32 %x) { call i32 @next()  %r = load i32, ptr @count  ret i32 %r }
