target triple = "x86_64-unknown-linux-gnu"

@a = internal global i32 0
@b = internal global i32 0
@shared = internal global i32 0
@exported = global ptr null
@table = internal constant [2 x { i64, ptr }] [{ i64, ptr } { i64 1, ptr @a }, { i64, ptr } { i64 2, ptr @b }]

declare noalias ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @outside(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.va_start.p0(ptr)

;; points_to %first = {@a} | points_to %second = {@b} | points_to %field = {%pair of @fields + 8}
;; privacy %pair = private
define void @fields() {
  %pair = call ptr @malloc(i64 16)
  %field = getelementptr inbounds i8, ptr %pair, i64 8
  store ptr @a, ptr %pair
  store ptr @b, ptr %field
  %first = load ptr, ptr %pair
  %second = load ptr, ptr %field
  ret void
}

;; points_to %any = {@a, @b} | points_to %last = {@b} | points_to %number = {unknown}
define void @tables(i64 %i) {
  %slot = getelementptr inbounds { i64, ptr }, ptr @table, i64 %i, i32 1
  %any = load ptr, ptr %slot
  %last = load ptr, ptr getelementptr inbounds (i8, ptr @table, i64 24)
  %number = load ptr, ptr @table
  ret void
}

;; points_to %p = {%array of @walks + 0+16n}
define void @walks(i1 %more) {
entry:
  %array = alloca [64 x ptr]
  br label %loop
loop:
  %p = phi ptr [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr inbounds i8, ptr %p, i64 16
  br i1 %more, label %loop, label %done
done:
  ret void
}

;; points_to %moved = {@b} | points_to %uncopied = {} | points_to %kept = {@b}
define void @copies() {
  %from = alloca [2 x ptr]
  %to = call ptr @malloc(i64 16)
  %from.1 = getelementptr inbounds i8, ptr %from, i64 8
  store ptr @a, ptr %from
  store ptr @b, ptr %from.1
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from.1, i64 8, i1 false)
  %moved = load ptr, ptr %to
  %to.1 = getelementptr inbounds i8, ptr %to, i64 8
  %uncopied = load ptr, ptr %to.1
  %grown = call ptr @realloc(ptr %to, i64 32)
  %kept = load ptr, ptr %grown
  ret void
}

define internal ptr @new_box() {
  %box = call ptr @malloc(i64 16)
  %tag = getelementptr inbounds i8, ptr %box, i64 8
  store ptr @b, ptr %tag
  ret ptr %box
}

;; points_to %one = {%one of @wrappers} | points_to %unset = {} | points_to %set = {@b}
define void @wrappers() {
  %one = call ptr @new_box()
  %two = call ptr @new_box()
  store ptr @a, ptr %one
  %unset = load ptr, ptr %two
  %tag = getelementptr inbounds i8, ptr %two, i64 8
  %set = load ptr, ptr %tag
  ret void
}

@last_made = internal global ptr null

define internal ptr @remembers() {
  %box = call ptr @malloc(i64 8)
  store ptr %box, ptr @last_made
  ret ptr %box
}

;; points_to %made = {%box of @remembers}
define void @is_no_wrapper() {
  %made = call ptr @remembers()
  ret void
}

define internal { ptr, ptr } @both() {
  %half = insertvalue { ptr, ptr } poison, ptr @a, 0
  %whole = insertvalue { ptr, ptr } %half, ptr @b, 1
  ret { ptr, ptr } %whole
}

;; points_to %second = {@b}
define void @aggregates() {
  %pair = call { ptr, ptr } @both()
  %second = extractvalue { ptr, ptr } %pair, 1
  ret void
}

;; points_to %held = {@a}
define internal void @takes_a_copy(ptr byval([2 x ptr]) %copy) {
  %held = load ptr, ptr %copy
  %other = getelementptr inbounds i8, ptr %copy, i64 8
  store ptr @b, ptr %other
  ret void
}

;; points_to %unchanged = {}
define void @by_value() {
  %pair = alloca [2 x ptr]
  store ptr @a, ptr %pair
  call void @takes_a_copy(ptr byval([2 x ptr]) %pair)
  %other = getelementptr inbounds i8, ptr %pair, i64 8
  %unchanged = load ptr, ptr %other
  ret void
}

;; points_to %passed = {@b}
define internal void @variadic(...) {
  %list = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start.p0(ptr %list)
  %field = getelementptr inbounds i8, ptr %list, i64 16
  %area = load ptr, ptr %field
  %passed = load ptr, ptr %area
  ret void
}

define void @calls_variadic() {
  call void (...) @variadic(ptr @b)
  ret void
}

;; points_to %back = {%local of @casts + 4} | privacy %local = escaped
;; points_to %inside = {%local of @casts + any}
define void @casts() {
  %local = alloca [2 x i32]
  %address = ptrtoint ptr %local to i64
  %sum = add i64 %address, 4
  %back = inttoptr i64 %sum to ptr
  %inside = call ptr @strchr(ptr %local, i32 0)
  ret void
}

;; privacy %returned = escaped | privacy %measured = escaped | privacy %related = escaped
define i64 @integers(ptr %given, ptr %out) {
  %returned = alloca i32
  %measured = alloca [4 x i32]
  %related = alloca i32
  %end = getelementptr inbounds i8, ptr %measured, i64 16
  %x = ptrtoint ptr %end to i64
  %y = ptrtoint ptr %measured to i64
  %bytes = sub i64 %x, %y
  %length = sdiv exact i64 %bytes, 4
  store i64 %length, ptr %out
  %u = ptrtoint ptr %related to i64
  %v = ptrtoint ptr %given to i64
  %distance = sub i64 %u, %v
  store i64 %distance, ptr %out
  %address = ptrtoint ptr %returned to i64
  ret i64 %address
}

;; privacy %punned = escaped | points_to %forged = {unknown}
define void @unions() {
  %punned = alloca i32
  %first = alloca ptr
  %second = alloca ptr
  store ptr %punned, ptr %first
  %bits = load i64, ptr %first
  store i64 %bits, ptr %second
  %forged = load ptr, ptr %second
  ret void
}

;; points_to %given = {unknown} | points_to %got = {unknown} | privacy %inner = escaped
;; points_to %reloaded = {%inner of @escapes, unknown} | privacy @shared = escaped
;; privacy @a = private
define void @escapes(ptr %given) {
  %inner = alloca i32
  %outer = alloca ptr
  store ptr %inner, ptr %outer
  %got = call ptr @outside(ptr %outer)
  %reloaded = load ptr, ptr %outer
  store ptr @shared, ptr @exported
  ret void
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

;; privacy %cut = escaped | privacy %cleared = private | privacy %cleared_in_part = escaped
define void @zeros(i64 %n) {
  %cut = alloca i32
  %cleared = alloca i32
  %cleared_in_part = alloca i32
  %first = alloca ptr
  %second = alloca ptr
  %third = alloca ptr
  store ptr %cut, ptr %first
  store i8 0, ptr %first
  store ptr %cleared, ptr %second
  %words = shl i64 %n, 3
  call void @llvm.memset.p0.i64(ptr %second, i8 0, i64 %words, i1 false)
  store ptr %cleared_in_part, ptr %third
  call void @llvm.memset.p0.i64(ptr %third, i8 0, i64 %n, i1 false)
  ret void
}

@base = internal global ptr null

;; privacy %packed = escaped
define i64 @distance_from_null() {
  %packed = alloca i32
  %origin = load ptr, ptr @base
  %x = ptrtoint ptr %packed to i64
  %y = ptrtoint ptr %origin to i64
  %distance = sub i64 %x, %y
  ret i64 %distance
}

;; privacy %cut = escaped
define void @copied_zeros() {
  %cut = alloca i32
  %holder = alloca ptr
  %zeros = alloca i64
  store i64 0, ptr %zeros
  store ptr %cut, ptr %holder
  call void @llvm.memcpy.p0.p0.i64(ptr %holder, ptr %zeros, i64 1, i1 false)
  ret void
}
