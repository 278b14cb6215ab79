; LangRef, DIExpression: in IR, DW_OP_LLVM_entry_value is only for a swiftasync argument. With a
; constant in the argument's place the verifier objects, and LLVM drops the module's debug info.

@context = global i32 0

declare void @use(ptr)

; CHECK: define {{.*}}@resume({{.*}} !dbg
define internal swifttailcc void @resume(ptr swiftasync %frame) !dbg !3 {
    #dbg_value(ptr %frame, !5, !DIExpression(DW_OP_LLVM_entry_value, 1), !6)
  call void @use(ptr %frame), !dbg !6
  ret void
}

define void @start() {
  call swifttailcc void @resume(ptr swiftasync @context)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Swift, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "task.swift", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "resume", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "frame", scope: !3)
!6 = !DILocation(line: 1, scope: !3)
