; A pointer that is copied in a way that only one of the two walks, forwards or backwards, follows.

;; memory = argmem: write
define void @through_an_aggregate(ptr %p) {
  %pair = insertvalue { ptr, i32 } poison, ptr %p, 0
  %q = extractvalue { ptr, i32 } %pair, 0
  store i32 1, ptr %q
  ret void
}

declare void @keep(ptr) memory(inaccessiblemem: write)

;; memory = argmem: write, inaccessiblemem: write
define void @through_an_escaped_slot(ptr %p) {
  %slot = alloca ptr
  call void @keep(ptr %slot)
  store ptr %p, ptr %slot
  %q = load ptr, ptr %slot
  store i32 1, ptr %q
  ret void
}

@count = internal global i32 7

define void @set_count(i32 %n) {
  store i32 %n, ptr @count
  ret void
}

define internal i32 @read_through(ptr %slot) {
  %q = load ptr, ptr %slot
  %v = load i32, ptr %q
  ret i32 %v
}

;; potential_constants result = anything | drops poison
define i32 @global_in_a_slot() {
  %slot = alloca ptr
  store ptr @count, ptr %slot
  %v = call i32 @read_through(ptr %slot)
  ret i32 %v
}

define i32 @takes_an_integer(i64 %address) {
  %p = inttoptr i64 %address to ptr
  %v = load i32, ptr %p
  ret i32 %v
}

;; keeps store i32 5
define i32 @passed_with_another_type() {
  %slot = alloca i32
  store i32 5, ptr %slot
  %v = call i32 @takes_an_integer(ptr %slot)
  ret i32 %v
}

declare void @fill(i32, ...) memory(argmem: write)

;; memory = argmem: write
define void @forwards_its_variable_arguments(i32 %n, ...) {
  musttail call void (i32, ...) @fill(i32 %n, ...)
  ret void
}

;; readnone %p = no | memory = argmem: write | potential_constants result = {1}
define internal i32 @never_mentioned(ptr %p, i1 %c) {
  %slot = alloca i32
  store i32 1, ptr %slot
  br i1 %c, label %write, label %done
write:
  store i32 0, ptr %p
  br label %done
done:
  %v = load i32, ptr %slot
  ret i32 %v
}

@shared = internal global i32 0
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define void @writes_elsewhere(ptr %p) {
  store i32 0, ptr %p
  ret void
}

; Under any schedule: while a call is still taken to write nothing, the store seems to be the last.
;; loaded_values %a = {%x, 0} | loaded_values %b = {0}
define i32 @stores_before_calls(i32 %x, ptr %p) {
  store i32 %x, ptr @shared
  call void @writes_elsewhere(ptr %p)
  %a = load i32, ptr @shared
  %slot = alloca i32
  store i32 %x, ptr %slot
  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 4, i1 false)
  %b = load i32, ptr %slot
  %sum = add i32 %a, %b
  ret i32 %sum
}
