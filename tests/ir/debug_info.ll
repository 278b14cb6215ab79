@seen = internal global i32 0

define i32 @twice(i32 %x) !dbg !4 {
entry:
    #dbg_value(ptr @seen, !7, !DIExpression(), !8)
  %0 = add i32 %x, 1, !dbg !8
    #dbg_value(i32 %0, !7, !DIExpression(), !8)
  %1 = mul i32 %x, 2, !dbg !9
    #dbg_value(!DIArgList(i32 %0, i32 %1), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !8)
  ret i32 %1
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "twice.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "doubled", scope: !1, file: !1, line: 3, type: !5, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!7})
!5 = !DISubroutineType(types: !{!3, !3})
!6 = distinct !DILexicalBlock(scope: !4, line: 4)
!7 = !DILocalVariable(name: "y", scope: !4, file: !1, line: 4, type: !3)
!8 = !DILocation(line: 4, column: 9, scope: !4)
!9 = !DILocation(line: 5, column: 2, scope: !6)
