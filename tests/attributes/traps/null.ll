; Null may be an object in one function and not in its caller or callee.

define internal i32 @reads_address_zero(ptr %p) null_pointer_is_valid {
  %v = load i32, ptr %p
  ret i32 %v
}

;; potential_constants result = anything | memory = read, argmem: none, inaccessiblemem: none
define i32 @passes_null() {
  %v = call i32 @reads_address_zero(ptr null)
  ret i32 %v
}

define void @writes_anywhere(ptr %p) null_pointer_is_valid {
  store i32 0, ptr %p
  ret void
}

;; nonnull %p = no | dereferenceable %p = 0 | align %p = 4
define void @hands_on(ptr %p) {
  call void @writes_anywhere(ptr %p)
  ret void
}

;; dereferenceable %p = 0 | nonnull %p = no
define internal void @receives(ptr %p) {
  ret void
}

;; dereferenceable %p = 4
define ptr @has_bytes_at_null(ptr dereferenceable(4) %p) null_pointer_is_valid {
  call void @receives(ptr %p)
  ret ptr %p
}

;; dereferenceable result = 0 | nonnull result = no
define ptr @returns_them() {
  %p = call ptr @has_bytes_at_null(ptr null)
  ret ptr %p
}

;; noalias %a = no
define internal i32 @two_nulls(ptr %a, ptr %b) null_pointer_is_valid {
  store i32 1, ptr %a
  store i32 2, ptr %b
  %v = load i32, ptr %a
  ret i32 %v
}

define i32 @passes_two_nulls() {
  %v = call i32 @two_nulls(ptr null, ptr null)
  ret i32 %v
}

define ptr @gives_null() {
  ret ptr null
}

declare void @anything()

;; potential_constants result = anything
define i32 @uses_a_null_result() null_pointer_is_valid {
  %p = call ptr @gives_null()
  store i32 1, ptr %p
  call void @anything()
  %v = load i32, ptr %p
  ret i32 %v
}

;; nonnull %p = yes | drops nonnull | drops dereferenceable
define void @takes_a_copy(ptr byval(i64) %p) {
  ret void
}

define void @copies_from_anywhere(ptr %p) null_pointer_is_valid {
  call void @takes_a_copy(ptr byval(i64) %p)
  ret void
}

;; memory = write, argmem: none, inaccessiblemem: readwrite
define void @volatile_store_to_null() {
  store volatile i32 0, ptr null
  ret void
}

define void @poke(ptr %register) {
  store volatile i32 0, ptr %register
  ret void
}

;; memory = write, argmem: none, inaccessiblemem: readwrite
define void @volatile_store_to_null_in_callee() {
  call void @poke(ptr null)
  ret void
}

declare noalias ptr @reserve() memory(none)

;; memory = write, argmem: none, inaccessiblemem: readwrite
define void @volatile_store_to_a_failed_allocation() {
  %block = call ptr @reserve()
  store volatile i32 0, ptr %block
  ret void
}
