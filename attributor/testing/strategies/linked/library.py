"""The functions that statements call, which are the same in every module."""

from __future__ import annotations

import re

from .writer import NODE

# Where a `va_list` has its pointer to the arguments, for each target that a module may have.
VA_LIST_OFFSETS = {"": 0, "x86_64-unknown-linux-gnu": 8}

_TEXT = """
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare ptr @memmove(ptr, ptr, i64)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.va_start.p0(ptr)
declare void @llvm.va_copy.p0(ptr, ptr)
declare i32 @__gxx_personality_v0(...)
declare ptr @lend(ptr)
declare ptr @borrow()
declare ptr @visit(ptr, ptr)
@trace = global i64 0
define void @note(i64 %number) {
  %old = load i64, ptr @trace
  %moved = mul i64 %old, 31
  %new = add i64 %moved, %number
  store i64 %new, ptr @trace
  ret void
}
define ptr @xmalloc(i64 %size) {
  %block = call ptr @malloc(i64 %size)
  ret ptr %block
}
define ptr @xrealloc(ptr %old, i64 %size) {
  %block = call ptr @realloc(ptr %old, i64 %size)
  ret ptr %block
}
define ptr @zalloc(i64 %size) {
  %block = call ptr @calloc(i64 1, i64 %size)
  ret ptr %block
}
define ptr @zalloc_outer(i64 %size) {
  %block = call ptr @zalloc(i64 %size)
  ret ptr %block
}
define ptr @zalloc_kept(i64 %size) {
  %block = call ptr @zalloc(i64 %size)
  store ptr %block, ptr @latest
  ret ptr %block
}
define ptr @cons(ptr %next, ptr %method) {
  %node = call ptr @zalloc(i64 32)
  store ptr %next, ptr %node
  %field = getelementptr inbounds NODE, ptr %node, i64 0, i32 2
  store ptr %method, ptr %field
  ret ptr %node
}
define ptr @tree(ptr %leaf, i32 %depth) {
entry:
  %is_leaf = icmp eq i32 %depth, 0
  br i1 %is_leaf, label %end, label %inner
inner:
  %node = call ptr @zalloc(i64 32)
  %less = sub i32 %depth, 1
  %left = call ptr @tree(ptr %leaf, i32 %less)
  store ptr %left, ptr %node
  %right = call ptr @tree(ptr %left, i32 %less)
  %field = getelementptr inbounds NODE, ptr %node, i64 0, i32 1
  store ptr %right, ptr %field
  br label %end
end:
  %root = phi ptr [ %leaf, %entry ], [ %node, %inner ]
  ret ptr %root
}
define void @put(ptr %slot, ptr %pointer) {
  store ptr %pointer, ptr %slot
  ret void
}
define void @put_outer(ptr %slot, ptr %pointer) {
  call void @put(ptr %slot, ptr %pointer)
  ret void
}
define ptr @get(ptr %slot) {
  %pointer = load ptr, ptr %slot
  ret ptr %pointer
}
define ptr @same(ptr %pointer) {
  ret ptr %pointer
}
define ptr @same_outer(ptr %pointer) {
  %result = call ptr @same(ptr %pointer)
  ret ptr %result
}
define i64 @same_number(i64 %number) {
  ret i64 %number
}
define { ptr, ptr } @swapped({ ptr, ptr } %pair) {
  %first = extractvalue { ptr, ptr } %pair, 0
  %second = extractvalue { ptr, ptr } %pair, 1
  %half = insertvalue { ptr, ptr } %pair, ptr %second, 0
  %both = insertvalue { ptr, ptr } %half, ptr %first, 1
  ret { ptr, ptr } %both
}
define ptr @first_of_copy(ptr byval(NODE) align 8 %copy, ptr %other) {
  %first = load ptr, ptr %copy
  store ptr %other, ptr %copy
  ret ptr %first
}
define ptr @relink_copy(ptr byval(NODE) align 8 %copy, ptr %other) {
  %field = getelementptr inbounds NODE, ptr %copy, i64 0, i32 1
  %second = load ptr, ptr %field
  store ptr %second, ptr %other
  ret ptr %second
}
define ptr @second(i32 %unused, ...) {
  %list = alloca [32 x i8], align 16
  %copy = alloca [32 x i8], align 16
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %field = getelementptr inbounds i8, ptr %copy, i64 VA_LIST_OFFSET
  %area = load ptr, ptr %field
  %place = getelementptr inbounds i8, ptr %area, i64 8
  %pointer = load ptr, ptr %place
  ret ptr %pointer
}
define ptr @second_by_va_arg(i32 %unused, ...) {
  %list = alloca [32 x i8], align 16
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i64
  %pointer = va_arg ptr %list, ptr
  ret ptr %pointer
}
"""


def library(triple: str) -> dict[str, str]:
    """The text of each symbol, by its name. The definitions have no linkage yet."""
    text = _TEXT.replace("NODE", NODE).replace("VA_LIST_OFFSET", str(VA_LIST_OFFSETS[triple]))
    parts = re.split(r"\n(?=declare|define|@)", text.strip())
    return {re.findall(r"@[\w.]+", part)[0]: part for part in parts}
