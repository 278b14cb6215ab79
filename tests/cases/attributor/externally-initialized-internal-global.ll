; An externally_initialized global may hold something other than its initializer when the
; program starts, whatever its linkage, so loads from it cannot be folded.

@tile_width = internal externally_initialized global i32 48
@tile_depth = externally_initialized constant i32 24
@tile_height = internal global i32 12

; CHECK-LABEL: define {{.*}}@width(
; CHECK: load i32, ptr @tile_width
; CHECK: ret i32 %
define i32 @width() {
  %w = load i32, ptr @tile_width, align 4
  ret i32 %w
}

; CHECK-LABEL: define {{.*}}@depth(
; CHECK: load i32, ptr @tile_depth
; CHECK: ret i32 %
define i32 @depth() {
  %d = load i32, ptr @tile_depth, align 4
  ret i32 %d
}

; CHECK-LABEL: define {{.*}}@height(
; CHECK: ret i32 12
define i32 @height() {
  %h = load i32, ptr @tile_height, align 4
  ret i32 %h
}
