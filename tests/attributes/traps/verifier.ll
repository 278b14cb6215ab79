; Code that LLVM's verifier wants although it has no effect.

declare i32 @llvm.experimental.deoptimize.i32(...)
declare void @llvm.localescape(...)
declare ptr @llvm.localrecover(ptr, ptr, i32)
declare void @die() noreturn

;; keeps ret i32 %r
define i32 @deoptimises() {
  %r = call i32 (...) @llvm.experimental.deoptimize.i32() noreturn [ "deopt"() ]
  ret i32 %r
}

;; keeps @llvm.localescape | drops ret void
define void @shares_its_frame() {
  %slot = alloca i32
  call void @die()
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}

define ptr @recovers(ptr %frame) {
  %p = call ptr @llvm.localrecover(ptr @shares_its_frame, ptr %frame, i32 0)
  ret ptr %p
}

define void @inlinable() !dbg !3 {
  call void @die(), !dbg !5
  ret void
}

;; keeps call void %f()
define void @call_without_a_location(i1 %c) !dbg !4 {
  %f = select i1 %c, ptr @inlinable, ptr @inlinable
  call void %f()
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "a", scope: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "b", scope: !1, unit: !0, spFlags: DISPFlagDefinition)
!5 = !DILocation(line: 1, scope: !3)
