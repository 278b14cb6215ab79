@box = global ptr null
@global = global i32 0
declare ptr @malloc(i64)
declare void @keep(ptr)

;; noalias result = yes
define ptr @new() { %p = call ptr @malloc(i64 4)  store i32 0, ptr %p  ret ptr %p }
;; noalias result = yes
define ptr @new_or_null(i1 %c) { %p = call ptr @new()  %r = select i1 %c, ptr %p, ptr null  ret ptr %r }
;; noalias result = no
define ptr @valid_null() null_pointer_is_valid { ret ptr null }
;; noalias result = no
define ptr @remembered() { %p = call ptr @new()  store ptr %p, ptr @box  ret ptr %p }
;; noalias result = no
define ptr @points_to_itself() { %p = call ptr @malloc(i64 8)  store ptr %p, ptr %p  ret ptr %p }
;; noalias result = no | noalias %p = no
define ptr @given(ptr %p) { ret ptr %p }

;; noalias %a = yes | noalias %b = yes
define internal void @apart(ptr %a, ptr %b) { %v = load i32, ptr %a  store i32 %v, ptr %b  ret void }
;; noalias %a = no | noalias %b = no
define internal void @same(ptr %a, ptr %b) { %v = load i32, ptr %a  store i32 %v, ptr %b  ret void }
;; noalias %a = yes
define internal void @only_read(ptr %a, ptr %b) { %v = load i32, ptr %a  %w = load i32, ptr %b  ret void }
;; noalias %a = no
define internal void @of_a_global(ptr %a) { store i32 1, ptr %a  store i32 2, ptr @global  ret void }
;; noalias %a = yes
define internal void @before_the_escape(ptr %a) { store i32 1, ptr %a  ret void }
;; noalias %a = no
define internal void @after_the_escape(ptr %a) { store i32 1, ptr %a  %b = load ptr, ptr @box  store i32 2, ptr %b  ret void }
;; noalias %a = no
define internal void @with_a_handle(ptr %a, ptr %h) { store i32 1, ptr %a  %b = load ptr, ptr %h  store i32 2, ptr %b  ret void }
;; noalias %a = no
define internal void @recursion_joins_them(ptr %a, ptr %b) {
  store i32 1, ptr %a  store i32 2, ptr %b  call void @recursion_joins_them(ptr %a, ptr %a)  ret void
}

define void @caller() {
  %x = alloca i32  %y = alloca i32  %z = alloca i32  %held = alloca i32  %handle = alloca ptr
  call void @apart(ptr %x, ptr %y)
  call void @same(ptr %x, ptr %x)
  call void @only_read(ptr %x, ptr %x)
  call void @of_a_global(ptr @global)
  call void @before_the_escape(ptr %x)
  call void @keep(ptr %x)
  call void @after_the_escape(ptr %x)
  store ptr %held, ptr %handle
  call void @with_a_handle(ptr %held, ptr %handle)
  call void @recursion_joins_them(ptr %z, ptr @global)
  ret void
}

;; noalias %a = yes | noalias %b = no
define internal void @promised_at_calls(ptr %a, ptr %b) { store i32 1, ptr %a  store i32 2, ptr %b  ret void }
define void @promising(ptr %p, ptr %q) {
  call void @promised_at_calls(ptr noalias %p, ptr %q)
  call void @promised_at_calls(ptr noalias %q, ptr noalias %p)
  ret void
}
