; Without its layout, only what holds on every target is known of this one.
target triple = "sparc-unknown-linux-gnu"

@pair = constant { i8, i64 } { i8 1, i64 2 }
@word = internal global i32 7
@table = constant [2 x i16] [i16 1, i16 2]

;; potential_constants result = anything
define i64 @at_an_offset() {
  %v = load i64, ptr getelementptr (i8, ptr @pair, i64 4)
  ret i64 %v
}

;; potential_constants result = anything
define i16 @at_any_index(i64 %i) {
  %p = getelementptr i16, ptr @table, i64 %i
  %v = load i16, ptr %p
  ret i16 %v
}

;; potential_constants result = anything
define i8 @first_byte() {
  %slot = alloca i32
  store i32 1, ptr %slot
  %byte = load i8, ptr %slot
  ret i8 %byte
}

;; potential_constants result = {5}
define i32 @stored_and_loaded() {
  %slot = alloca i32
  store i32 5, ptr %slot
  %v = load i32, ptr %slot
  ret i32 %v
}

;; dereferenceable %p = 1 | align %p = 1 | nonnull %p = yes
define ptr @loads_a_pointer(ptr %p) {
  %v = load ptr, ptr %p
  ret ptr %v
}

; A pointer may have 32 bits.
;; nonnull result = no
define ptr @high_address() { ret ptr inttoptr (i64 4294967296 to ptr) }
