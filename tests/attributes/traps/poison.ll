; "One of these constants" allows poison, and offsets wrap.

;; noundef result = no
define i8 @part_of_poison() {
  %slot = alloca i32
  store i32 poison, ptr %slot
  %v = load i8, ptr %slot
  ret i8 %v
}

;; noundef result = no | potential_constants result = {0}
define i8 @part_of_what_may_be_poison(i32 %x) {
  %slot = alloca i32
  %zero = and i32 %x, 0
  store i32 %zero, ptr %slot
  %v = load i8, ptr %slot
  ret i8 %v
}

@table = internal constant [2 x i32] [i32 10, i32 20]

;; potential_constants result = {10, 20}
define i32 @index_that_wraps(i1 %c) {
  %i = select i1 %c, i64 1, i64 4611686018427387904
  %p = getelementptr i32, ptr @table, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

;; noundef result = no
define ptr @inbounds_offset_that_wraps_to_zero(ptr noundef %p) {
  %q = getelementptr inbounds i32, ptr %p, i64 4611686018427387904
  ret ptr %q
}

;; keeps ret i32 1
define i32 @no_bytes_at_null() {
  %nothing = load {}, ptr null
  ret i32 1
}

;; noundef %c = yes | drops noundef
define void @sanitized(i1 %c) sanitize_memory {
  br i1 %c, label %yes, label %no
yes:
  store volatile i8 0, ptr @flag
  br label %no
no:
  ret void
}

@flag = global i8 0
