; ModuleID = '<stdin>'
source_filename = "events.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.listener = type { ptr, ptr, ptr }

@listeners = dso_local global ptr null, align 8, !dbg !0
@stdout = external global ptr, align 8
@.str = private unnamed_addr constant [10 x i8] c"event %d\0A\00", align 1, !dbg !8

; Function Attrs: nounwind uwtable
define dso_local void @subscribe(ptr noundef %handler) #0 !dbg !33 {
entry:
    #dbg_value(ptr %handler, !37, !DIExpression(), !39)
  %call = call noalias ptr @malloc(i64 noundef 24) #5, !dbg !40
    #dbg_value(ptr %call, !38, !DIExpression(), !39)
  %on_event = getelementptr inbounds nuw %struct.listener, ptr %call, i32 0, i32 0, !dbg !41
  store ptr %handler, ptr %on_event, align 8, !dbg !42
  %on_close = getelementptr inbounds nuw %struct.listener, ptr %call, i32 0, i32 1, !dbg !43
  store ptr @flush_log, ptr %on_close, align 8, !dbg !44
  %0 = load ptr, ptr @listeners, align 8, !dbg !45
  %next = getelementptr inbounds nuw %struct.listener, ptr %call, i32 0, i32 2, !dbg !46
  store ptr %0, ptr %next, align 8, !dbg !47
  store ptr %call, ptr @listeners, align 8, !dbg !48
  ret void, !dbg !49
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: nounwind allocsize(0)
declare !dbg !50 noalias ptr @malloc(i64 noundef) #2

; Function Attrs: nounwind uwtable
define internal void @flush_log() #0 !dbg !58 {
entry:
  %0 = load ptr, ptr @stdout, align 8, !dbg !59
  %call = call i32 @fflush(ptr noundef %0), !dbg !60
  ret void, !dbg !61
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: nounwind uwtable
define dso_local void @publish(i32 noundef %code) #0 !dbg !62 {
entry:
    #dbg_value(i32 %code, !64, !DIExpression(), !67)
  %0 = load ptr, ptr @listeners, align 8, !dbg !68
    #dbg_value(ptr %0, !65, !DIExpression(), !69)
  br label %for.cond, !dbg !70

for.cond:                                         ; preds = %for.inc, %entry
  %each.0 = phi ptr [ %0, %entry ], [ %2, %for.inc ], !dbg !71
    #dbg_value(ptr %each.0, !65, !DIExpression(), !69)
  %tobool = icmp ne ptr %each.0, null, !dbg !72
  br i1 %tobool, label %for.body, label %for.cond.cleanup, !dbg !73

for.cond.cleanup:                                 ; preds = %for.cond
  br label %for.end

for.body:                                         ; preds = %for.cond
  %on_event = getelementptr inbounds nuw %struct.listener, ptr %each.0, i32 0, i32 0, !dbg !74
  %1 = load ptr, ptr %on_event, align 8, !dbg !76
  call void %1(i32 noundef %code), !dbg !76
  br label %for.inc, !dbg !77

for.inc:                                          ; preds = %for.body
  %next = getelementptr inbounds nuw %struct.listener, ptr %each.0, i32 0, i32 2, !dbg !78
  %2 = load ptr, ptr %next, align 8, !dbg !79
    #dbg_value(ptr %2, !65, !DIExpression(), !69)
  br label %for.cond, !dbg !80, !llvm.loop !81

for.end:                                          ; preds = %for.cond.cleanup
  ret void, !dbg !86
}

; Function Attrs: nounwind uwtable
define dso_local i32 @main(i32 noundef %argc, ptr noundef %argv) #0 !dbg !87 {
entry:
  %codes = alloca [2 x i32], align 4
    #dbg_value(i32 %argc, !93, !DIExpression(), !99)
    #dbg_value(ptr %argv, !94, !DIExpression(), !99)
  call void @llvm.lifetime.start.p0(ptr %codes) #6, !dbg !100
    #dbg_declare(ptr %codes, !95, !DIExpression(), !101)
  %arrayidx = getelementptr inbounds [2 x i32], ptr %codes, i64 0, i64 0, !dbg !102
  store i32 %argc, ptr %arrayidx, align 4, !dbg !103
  %arrayidx1 = getelementptr inbounds [2 x i32], ptr %codes, i64 0, i64 1, !dbg !104
  store i32 0, ptr %arrayidx1, align 4, !dbg !105
  call void @subscribe(ptr noundef @log_event), !dbg !106
  call void @subscribe(ptr noundef @beep), !dbg !107
  %arraydecay = getelementptr inbounds [2 x i32], ptr %codes, i64 0, i64 0, !dbg !108
  call void @qsort(ptr noundef %arraydecay, i64 noundef 2, i64 noundef 4, ptr noundef @ascending), !dbg !109
  %arrayidx2 = getelementptr inbounds [2 x i32], ptr %codes, i64 0, i64 0, !dbg !110
  %0 = load i32, ptr %arrayidx2, align 4, !dbg !110
  call void @publish(i32 noundef %0), !dbg !111
  %1 = load ptr, ptr @listeners, align 8, !dbg !112
  %on_close = getelementptr inbounds nuw %struct.listener, ptr %1, i32 0, i32 1, !dbg !113
  %2 = load ptr, ptr %on_close, align 8, !dbg !112
  call void %2(), !dbg !112
  call void @llvm.lifetime.end.p0(ptr %codes) #6, !dbg !114
  ret i32 0, !dbg !115
}

; Function Attrs: nounwind uwtable
define internal void @log_event(i32 noundef %code) #0 !dbg !116 {
entry:
    #dbg_value(i32 %code, !118, !DIExpression(), !119)
  %call = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %code), !dbg !120
  ret void, !dbg !121
}

; Function Attrs: nounwind uwtable
define internal void @beep(i32 noundef %code) #0 !dbg !122 {
entry:
    #dbg_value(i32 %code, !124, !DIExpression(), !125)
  %call = call i32 @putchar(i32 noundef 7), !dbg !126
  ret void, !dbg !127
}

declare !dbg !128 void @qsort(ptr noundef, i64 noundef, i64 noundef, ptr noundef) #3

; Function Attrs: nounwind uwtable
define internal i32 @ascending(ptr noundef %a, ptr noundef %b) #0 !dbg !137 {
entry:
    #dbg_value(ptr %a, !139, !DIExpression(), !141)
    #dbg_value(ptr %b, !140, !DIExpression(), !141)
  %0 = load i32, ptr %a, align 4, !dbg !142
  %1 = load i32, ptr %b, align 4, !dbg !143
  %sub = sub nsw i32 %0, %1, !dbg !144
  ret i32 %sub, !dbg !145
}

declare !dbg !146 i32 @fflush(ptr noundef) #3

declare !dbg !206 i32 @printf(ptr noundef, ...) #3

; Function Attrs: inlinehint nounwind uwtable
define available_externally i32 @putchar(i32 noundef %__c) #4 !dbg !212 {
entry:
    #dbg_value(i32 %__c, !217, !DIExpression(), !218)
  %0 = load ptr, ptr @stdout, align 8, !dbg !219
  %call = call i32 @putc(i32 noundef %__c, ptr noundef %0), !dbg !220
  ret i32 %call, !dbg !221
}

declare !dbg !222 i32 @putc(i32 noundef, ptr noundef) #3

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nounwind allocsize(0) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { inlinehint nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { nounwind allocsize(0) }
attributes #6 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!26, !27, !28, !29, !30, !31}
!llvm.ident = !{!32}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "listeners", scope: !2, file: !3, line: 11, type: !14, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !4, globals: !7, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "events.c", directory: ".", checksumkind: CSK_MD5, checksum: "6899040c7d4ed62a779b20fe321cf4a8")
!4 = !{!5}
!5 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6, size: 64)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !{!0, !8}
!8 = !DIGlobalVariableExpression(var: !9, expr: !DIExpression())
!9 = distinct !DIGlobalVariable(scope: null, file: !3, line: 13, type: !10, isLocal: true, isDefinition: true)
!10 = !DICompositeType(tag: DW_TAG_array_type, baseType: !11, size: 80, elements: !12)
!11 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!12 = !{!13}
!13 = !DISubrange(count: 10)
!14 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !15, size: 64)
!15 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "listener", file: !3, line: 5, size: 192, elements: !16)
!16 = !{!17, !21, !25}
!17 = !DIDerivedType(tag: DW_TAG_member, name: "on_event", scope: !15, file: !3, line: 6, baseType: !18, size: 64)
!18 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !19, size: 64)
!19 = !DISubroutineType(types: !20)
!20 = !{null, !6}
!21 = !DIDerivedType(tag: DW_TAG_member, name: "on_close", scope: !15, file: !3, line: 7, baseType: !22, size: 64, offset: 64)
!22 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !23, size: 64)
!23 = !DISubroutineType(types: !24)
!24 = !{null}
!25 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !15, file: !3, line: 8, baseType: !14, size: 64, offset: 128)
!26 = !{i32 7, !"Dwarf Version", i32 5}
!27 = !{i32 2, !"Debug Info Version", i32 3}
!28 = !{i32 1, !"wchar_size", i32 4}
!29 = !{i32 8, !"PIC Level", i32 2}
!30 = !{i32 7, !"PIE Level", i32 2}
!31 = !{i32 7, !"uwtable", i32 2}
!32 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!33 = distinct !DISubprogram(name: "subscribe", scope: !3, file: !3, line: 17, type: !34, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !36, keyInstructions: true)
!34 = !DISubroutineType(types: !35)
!35 = !{null, !18}
!36 = !{!37, !38}
!37 = !DILocalVariable(name: "handler", arg: 1, scope: !33, file: !3, line: 17, type: !18)
!38 = !DILocalVariable(name: "added", scope: !33, file: !3, line: 18, type: !14)
!39 = !DILocation(line: 0, scope: !33)
!40 = !DILocation(line: 18, column: 28, scope: !33, atomGroup: 1, atomRank: 2)
!41 = !DILocation(line: 19, column: 10, scope: !33)
!42 = !DILocation(line: 19, column: 19, scope: !33, atomGroup: 2, atomRank: 1)
!43 = !DILocation(line: 20, column: 10, scope: !33)
!44 = !DILocation(line: 20, column: 19, scope: !33, atomGroup: 3, atomRank: 1)
!45 = !DILocation(line: 21, column: 17, scope: !33, atomGroup: 4, atomRank: 2)
!46 = !DILocation(line: 21, column: 10, scope: !33)
!47 = !DILocation(line: 21, column: 15, scope: !33, atomGroup: 4, atomRank: 1)
!48 = !DILocation(line: 22, column: 13, scope: !33, atomGroup: 5, atomRank: 1)
!49 = !DILocation(line: 23, column: 1, scope: !33, atomGroup: 6, atomRank: 1)
!50 = !DISubprogram(name: "malloc", scope: !51, file: !51, line: 553, type: !52, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!51 = !DIFile(filename: "/usr/include/stdlib.h", directory: "", checksumkind: CSK_MD5, checksum: "4b47dc81a92f1fe77a152c0aac236718")
!52 = !DISubroutineType(types: !53)
!53 = !{!54, !55}
!54 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!55 = !DIDerivedType(tag: DW_TAG_typedef, name: "size_t", file: !56, line: 18, baseType: !57)
!56 = !DIFile(filename: "/usr/lib/llvm-22/lib/clang/22/include/__stddef_size_t.h", directory: "", checksumkind: CSK_MD5, checksum: "2c44e821a2b1951cde2eb0fb2e656867")
!57 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!58 = distinct !DISubprogram(name: "flush_log", scope: !3, file: !3, line: 15, type: !23, scopeLine: 15, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, keyInstructions: true)
!59 = !DILocation(line: 15, column: 38, scope: !58)
!60 = !DILocation(line: 15, column: 31, scope: !58)
!61 = !DILocation(line: 15, column: 47, scope: !58, atomGroup: 1, atomRank: 1)
!62 = distinct !DISubprogram(name: "publish", scope: !3, file: !3, line: 25, type: !19, scopeLine: 25, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !63, keyInstructions: true)
!63 = !{!64, !65}
!64 = !DILocalVariable(name: "code", arg: 1, scope: !62, file: !3, line: 25, type: !6)
!65 = !DILocalVariable(name: "each", scope: !66, file: !3, line: 26, type: !14)
!66 = distinct !DILexicalBlock(scope: !62, file: !3, line: 26, column: 3)
!67 = !DILocation(line: 0, scope: !62)
!68 = !DILocation(line: 26, column: 32, scope: !66, atomGroup: 1, atomRank: 2)
!69 = !DILocation(line: 0, scope: !66)
!70 = !DILocation(line: 26, column: 8, scope: !66)
!71 = !DILocation(line: 26, scope: !66, atomGroup: 1, atomRank: 1)
!72 = !DILocation(line: 26, column: 3, scope: !66, atomGroup: 2, atomRank: 1)
!73 = !DILocation(line: 26, column: 3, scope: !66, atomGroup: 3, atomRank: 1)
!74 = !DILocation(line: 27, column: 11, scope: !75)
!75 = distinct !DILexicalBlock(scope: !66, file: !3, line: 26, column: 3)
!76 = !DILocation(line: 27, column: 5, scope: !75)
!77 = !DILocation(line: 27, column: 5, scope: !75, atomGroup: 5, atomRank: 1)
!78 = !DILocation(line: 26, column: 62, scope: !75)
!79 = !DILocation(line: 26, column: 62, scope: !75, atomGroup: 4, atomRank: 2)
!80 = !DILocation(line: 26, column: 3, scope: !75)
!81 = distinct !{!81, !82, !83, !84, !85}
!82 = !DILocation(line: 26, column: 3, scope: !66)
!83 = !DILocation(line: 27, column: 24, scope: !66)
!84 = !{!"llvm.loop.mustprogress"}
!85 = !{!"llvm.loop.unroll.disable"}
!86 = !DILocation(line: 28, column: 1, scope: !62, atomGroup: 6, atomRank: 1)
!87 = distinct !DISubprogram(name: "main", scope: !3, file: !3, line: 32, type: !88, scopeLine: 32, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !92, keyInstructions: true)
!88 = !DISubroutineType(types: !89)
!89 = !{!6, !6, !90}
!90 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !91, size: 64)
!91 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !11, size: 64)
!92 = !{!93, !94, !95}
!93 = !DILocalVariable(name: "argc", arg: 1, scope: !87, file: !3, line: 32, type: !6)
!94 = !DILocalVariable(name: "argv", arg: 2, scope: !87, file: !3, line: 32, type: !90)
!95 = !DILocalVariable(name: "codes", scope: !87, file: !3, line: 33, type: !96)
!96 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, size: 64, elements: !97)
!97 = !{!98}
!98 = !DISubrange(count: 2)
!99 = !DILocation(line: 0, scope: !87)
!100 = !DILocation(line: 33, column: 3, scope: !87)
!101 = !DILocation(line: 33, column: 7, scope: !87)
!102 = !DILocation(line: 34, column: 3, scope: !87)
!103 = !DILocation(line: 34, column: 12, scope: !87, atomGroup: 1, atomRank: 1)
!104 = !DILocation(line: 35, column: 3, scope: !87)
!105 = !DILocation(line: 35, column: 12, scope: !87, atomGroup: 2, atomRank: 1)
!106 = !DILocation(line: 36, column: 3, scope: !87)
!107 = !DILocation(line: 37, column: 3, scope: !87)
!108 = !DILocation(line: 38, column: 9, scope: !87)
!109 = !DILocation(line: 38, column: 3, scope: !87)
!110 = !DILocation(line: 39, column: 11, scope: !87)
!111 = !DILocation(line: 39, column: 3, scope: !87)
!112 = !DILocation(line: 40, column: 3, scope: !87)
!113 = !DILocation(line: 40, column: 14, scope: !87)
!114 = !DILocation(line: 41, column: 1, scope: !87)
!115 = !DILocation(line: 41, column: 1, scope: !87, atomGroup: 3, atomRank: 1)
!116 = distinct !DISubprogram(name: "log_event", scope: !3, file: !3, line: 13, type: !19, scopeLine: 13, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !117, keyInstructions: true)
!117 = !{!118}
!118 = !DILocalVariable(name: "code", arg: 1, scope: !116, file: !3, line: 13, type: !6)
!119 = !DILocation(line: 0, scope: !116)
!120 = !DILocation(line: 13, column: 35, scope: !116)
!121 = !DILocation(line: 13, column: 63, scope: !116, atomGroup: 1, atomRank: 1)
!122 = distinct !DISubprogram(name: "beep", scope: !3, file: !3, line: 14, type: !19, scopeLine: 14, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !123, keyInstructions: true)
!123 = !{!124}
!124 = !DILocalVariable(name: "code", arg: 1, scope: !122, file: !3, line: 14, type: !6)
!125 = !DILocation(line: 0, scope: !122)
!126 = !DILocation(line: 14, column: 30, scope: !122)
!127 = !DILocation(line: 14, column: 45, scope: !122, atomGroup: 1, atomRank: 1)
!128 = !DISubprogram(name: "qsort", scope: !51, file: !51, line: 851, type: !129, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!129 = !DISubroutineType(types: !130)
!130 = !{null, !54, !55, !55, !131}
!131 = !DIDerivedType(tag: DW_TAG_typedef, name: "__compar_fn_t", file: !51, line: 829, baseType: !132)
!132 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !133, size: 64)
!133 = !DISubroutineType(types: !134)
!134 = !{!6, !135, !135}
!135 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !136, size: 64)
!136 = !DIDerivedType(tag: DW_TAG_const_type, baseType: null)
!137 = distinct !DISubprogram(name: "ascending", scope: !3, file: !3, line: 30, type: !133, scopeLine: 30, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !138, keyInstructions: true)
!138 = !{!139, !140}
!139 = !DILocalVariable(name: "a", arg: 1, scope: !137, file: !3, line: 30, type: !135)
!140 = !DILocalVariable(name: "b", arg: 2, scope: !137, file: !3, line: 30, type: !135)
!141 = !DILocation(line: 0, scope: !137)
!142 = !DILocation(line: 30, column: 61, scope: !137)
!143 = !DILocation(line: 30, column: 73, scope: !137)
!144 = !DILocation(line: 30, column: 71, scope: !137, atomGroup: 1, atomRank: 2)
!145 = !DILocation(line: 30, column: 54, scope: !137, atomGroup: 1, atomRank: 1)
!146 = !DISubprogram(name: "fflush", scope: !147, file: !147, line: 230, type: !148, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!147 = !DIFile(filename: "/usr/include/stdio.h", directory: "", checksumkind: CSK_MD5, checksum: "b5a90985555f47bfb88eff5a8f0f5b72")
!148 = !DISubroutineType(types: !149)
!149 = !{!6, !150}
!150 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !151, size: 64)
!151 = !DIDerivedType(tag: DW_TAG_typedef, name: "FILE", file: !152, line: 7, baseType: !153)
!152 = !DIFile(filename: "/usr/include/x86_64-linux-gnu/bits/types/FILE.h", directory: "", checksumkind: CSK_MD5, checksum: "571f9fb6223c42439075fdde11a0de5d")
!153 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "_IO_FILE", file: !154, line: 49, size: 1728, elements: !155)
!154 = !DIFile(filename: "/usr/include/x86_64-linux-gnu/bits/types/struct_FILE.h", directory: "", checksumkind: CSK_MD5, checksum: "1bad07471b7974df4ecc1d1c2ca207e6")
!155 = !{!156, !157, !158, !159, !160, !161, !162, !163, !164, !165, !166, !167, !168, !171, !173, !174, !175, !179, !181, !183, !187, !190, !192, !195, !198, !199, !200, !201, !202}
!156 = !DIDerivedType(tag: DW_TAG_member, name: "_flags", scope: !153, file: !154, line: 51, baseType: !6, size: 32)
!157 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_read_ptr", scope: !153, file: !154, line: 54, baseType: !91, size: 64, offset: 64)
!158 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_read_end", scope: !153, file: !154, line: 55, baseType: !91, size: 64, offset: 128)
!159 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_read_base", scope: !153, file: !154, line: 56, baseType: !91, size: 64, offset: 192)
!160 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_write_base", scope: !153, file: !154, line: 57, baseType: !91, size: 64, offset: 256)
!161 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_write_ptr", scope: !153, file: !154, line: 58, baseType: !91, size: 64, offset: 320)
!162 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_write_end", scope: !153, file: !154, line: 59, baseType: !91, size: 64, offset: 384)
!163 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_buf_base", scope: !153, file: !154, line: 60, baseType: !91, size: 64, offset: 448)
!164 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_buf_end", scope: !153, file: !154, line: 61, baseType: !91, size: 64, offset: 512)
!165 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_save_base", scope: !153, file: !154, line: 64, baseType: !91, size: 64, offset: 576)
!166 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_backup_base", scope: !153, file: !154, line: 65, baseType: !91, size: 64, offset: 640)
!167 = !DIDerivedType(tag: DW_TAG_member, name: "_IO_save_end", scope: !153, file: !154, line: 66, baseType: !91, size: 64, offset: 704)
!168 = !DIDerivedType(tag: DW_TAG_member, name: "_markers", scope: !153, file: !154, line: 68, baseType: !169, size: 64, offset: 768)
!169 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !170, size: 64)
!170 = !DICompositeType(tag: DW_TAG_structure_type, name: "_IO_marker", file: !154, line: 36, flags: DIFlagFwdDecl)
!171 = !DIDerivedType(tag: DW_TAG_member, name: "_chain", scope: !153, file: !154, line: 70, baseType: !172, size: 64, offset: 832)
!172 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !153, size: 64)
!173 = !DIDerivedType(tag: DW_TAG_member, name: "_fileno", scope: !153, file: !154, line: 72, baseType: !6, size: 32, offset: 896)
!174 = !DIDerivedType(tag: DW_TAG_member, name: "_flags2", scope: !153, file: !154, line: 73, baseType: !6, size: 32, offset: 928)
!175 = !DIDerivedType(tag: DW_TAG_member, name: "_old_offset", scope: !153, file: !154, line: 74, baseType: !176, size: 64, offset: 960)
!176 = !DIDerivedType(tag: DW_TAG_typedef, name: "__off_t", file: !177, line: 152, baseType: !178)
!177 = !DIFile(filename: "/usr/include/x86_64-linux-gnu/bits/types.h", directory: "", checksumkind: CSK_MD5, checksum: "d108b5f93a74c50510d7d9bc0ab36df9")
!178 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!179 = !DIDerivedType(tag: DW_TAG_member, name: "_cur_column", scope: !153, file: !154, line: 77, baseType: !180, size: 16, offset: 1024)
!180 = !DIBasicType(name: "unsigned short", size: 16, encoding: DW_ATE_unsigned)
!181 = !DIDerivedType(tag: DW_TAG_member, name: "_vtable_offset", scope: !153, file: !154, line: 78, baseType: !182, size: 8, offset: 1040)
!182 = !DIBasicType(name: "signed char", size: 8, encoding: DW_ATE_signed_char)
!183 = !DIDerivedType(tag: DW_TAG_member, name: "_shortbuf", scope: !153, file: !154, line: 79, baseType: !184, size: 8, offset: 1048)
!184 = !DICompositeType(tag: DW_TAG_array_type, baseType: !11, size: 8, elements: !185)
!185 = !{!186}
!186 = !DISubrange(count: 1)
!187 = !DIDerivedType(tag: DW_TAG_member, name: "_lock", scope: !153, file: !154, line: 81, baseType: !188, size: 64, offset: 1088)
!188 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !189, size: 64)
!189 = !DIDerivedType(tag: DW_TAG_typedef, name: "_IO_lock_t", file: !154, line: 43, baseType: null)
!190 = !DIDerivedType(tag: DW_TAG_member, name: "_offset", scope: !153, file: !154, line: 89, baseType: !191, size: 64, offset: 1152)
!191 = !DIDerivedType(tag: DW_TAG_typedef, name: "__off64_t", file: !177, line: 153, baseType: !178)
!192 = !DIDerivedType(tag: DW_TAG_member, name: "_codecvt", scope: !153, file: !154, line: 91, baseType: !193, size: 64, offset: 1216)
!193 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !194, size: 64)
!194 = !DICompositeType(tag: DW_TAG_structure_type, name: "_IO_codecvt", file: !154, line: 37, flags: DIFlagFwdDecl)
!195 = !DIDerivedType(tag: DW_TAG_member, name: "_wide_data", scope: !153, file: !154, line: 92, baseType: !196, size: 64, offset: 1280)
!196 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !197, size: 64)
!197 = !DICompositeType(tag: DW_TAG_structure_type, name: "_IO_wide_data", file: !154, line: 38, flags: DIFlagFwdDecl)
!198 = !DIDerivedType(tag: DW_TAG_member, name: "_freeres_list", scope: !153, file: !154, line: 93, baseType: !172, size: 64, offset: 1344)
!199 = !DIDerivedType(tag: DW_TAG_member, name: "_freeres_buf", scope: !153, file: !154, line: 94, baseType: !54, size: 64, offset: 1408)
!200 = !DIDerivedType(tag: DW_TAG_member, name: "__pad5", scope: !153, file: !154, line: 95, baseType: !55, size: 64, offset: 1472)
!201 = !DIDerivedType(tag: DW_TAG_member, name: "_mode", scope: !153, file: !154, line: 96, baseType: !6, size: 32, offset: 1536)
!202 = !DIDerivedType(tag: DW_TAG_member, name: "_unused2", scope: !153, file: !154, line: 98, baseType: !203, size: 160, offset: 1568)
!203 = !DICompositeType(tag: DW_TAG_array_type, baseType: !11, size: 160, elements: !204)
!204 = !{!205}
!205 = !DISubrange(count: 20)
!206 = !DISubprogram(name: "printf", scope: !147, file: !147, line: 356, type: !207, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!207 = !DISubroutineType(types: !208)
!208 = !{!6, !209, null}
!209 = !DIDerivedType(tag: DW_TAG_restrict_type, baseType: !210)
!210 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !211, size: 64)
!211 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !11)
!212 = distinct !DISubprogram(name: "putchar", scope: !213, file: !213, line: 82, type: !214, scopeLine: 83, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !216, keyInstructions: true)
!213 = !DIFile(filename: "/usr/include/x86_64-linux-gnu/bits/stdio.h", directory: "", checksumkind: CSK_MD5, checksum: "c10e343656e7a2bf1044ef4e4442d902")
!214 = !DISubroutineType(types: !215)
!215 = !{!6, !6}
!216 = !{!217}
!217 = !DILocalVariable(name: "__c", arg: 1, scope: !212, file: !213, line: 82, type: !6)
!218 = !DILocation(line: 0, scope: !212)
!219 = !DILocation(line: 84, column: 21, scope: !212)
!220 = !DILocation(line: 84, column: 10, scope: !212, atomGroup: 1, atomRank: 2)
!221 = !DILocation(line: 84, column: 3, scope: !212, atomGroup: 1, atomRank: 1)
!222 = !DISubprogram(name: "putc", scope: !147, file: !147, line: 550, type: !223, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!223 = !DISubroutineType(types: !224)
!224 = !{!6, !6, !150}
