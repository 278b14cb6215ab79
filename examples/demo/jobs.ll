; ModuleID = '<stdin>'
source_filename = "jobs.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.job = type { ptr, ptr }

@.str = private unnamed_addr constant [7 x i8] c"EDITOR\00", align 1, !dbg !0
@.str.1 = private unnamed_addr constant [3 x i8] c"vi\00", align 1, !dbg !7
@.str.2 = private unnamed_addr constant [5 x i8] c"USER\00", align 1, !dbg !12
@.str.3 = private unnamed_addr constant [6 x i8] c"ls -a\00", align 1, !dbg !17
@.str.4 = private unnamed_addr constant [3 x i8] c"ls\00", align 1, !dbg !22
@.str.5 = private unnamed_addr constant [6 x i8] c"SHELL\00", align 1, !dbg !24
@shell = internal global ptr @.str.7, align 8, !dbg !26
@page.line = internal global [64 x i8] zeroinitializer, align 16, !dbg !30
@.str.6 = private unnamed_addr constant [6 x i8] c"PAGER\00", align 1, !dbg !38
@.str.7 = private unnamed_addr constant [3 x i8] c"sh\00", align 1, !dbg !40

; Function Attrs: nounwind uwtable
define dso_local void @edit() #0 !dbg !51 {
entry:
  %call = call ptr @setting(ptr noundef @.str, ptr noundef @.str.1), !dbg !52
  call void @launch(ptr noundef %call), !dbg !53
  ret void, !dbg !54
}

; Function Attrs: nounwind uwtable
define internal void @launch(ptr noundef %program) #0 !dbg !55 {
entry:
    #dbg_value(ptr %program, !59, !DIExpression(), !60)
  %call = call i32 @system(ptr noundef %program), !dbg !61
  ret void, !dbg !62
}

; Function Attrs: nounwind uwtable
define internal ptr @setting(ptr noundef %key, ptr noundef %fallback) #0 !dbg !63 {
entry:
    #dbg_value(ptr %key, !67, !DIExpression(), !70)
    #dbg_value(ptr %fallback, !68, !DIExpression(), !70)
  %call = call ptr @getenv(ptr noundef %key), !dbg !71
    #dbg_value(ptr %call, !69, !DIExpression(), !70)
  %tobool = icmp ne ptr %call, null, !dbg !72
  br i1 %tobool, label %cond.true, label %cond.false, !dbg !73

cond.true:                                        ; preds = %entry
  br label %cond.end, !dbg !74

cond.false:                                       ; preds = %entry
  br label %cond.end, !dbg !74

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi ptr [ %call, %cond.true ], [ %fallback, %cond.false ], !dbg !75
  ret ptr %cond, !dbg !76
}

; Function Attrs: nounwind uwtable
define dso_local void @report(i32 noundef %all) #0 !dbg !77 {
entry:
  %job = alloca %struct.job, align 8
    #dbg_value(i32 %all, !82, !DIExpression(), !88)
  call void @llvm.lifetime.start.p0(ptr %job) #6, !dbg !89
    #dbg_declare(ptr %job, !83, !DIExpression(), !90)
  %user = getelementptr inbounds nuw %struct.job, ptr %job, i32 0, i32 0, !dbg !91
  %call = call ptr @getenv(ptr noundef @.str.2), !dbg !92
  store ptr %call, ptr %user, align 8, !dbg !93
  %command = getelementptr inbounds nuw %struct.job, ptr %job, i32 0, i32 1, !dbg !91
  %tobool = icmp ne i32 %all, 0, !dbg !94
  %0 = zext i1 %tobool to i64, !dbg !94
  %cond = select i1 %tobool, ptr @.str.3, ptr @.str.4, !dbg !95
  store ptr %cond, ptr %command, align 8, !dbg !93
  call void @run(ptr noundef %job), !dbg !96
  call void @llvm.lifetime.end.p0(ptr %job) #6, !dbg !97
  ret void, !dbg !98
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

declare !dbg !99 ptr @getenv(ptr noundef) #2

; Function Attrs: nounwind uwtable
define internal void @run(ptr noundef %job) #0 !dbg !103 {
entry:
    #dbg_value(ptr %job, !108, !DIExpression(), !109)
  %command = getelementptr inbounds nuw %struct.job, ptr %job, i32 0, i32 1, !dbg !110
  %0 = load ptr, ptr %command, align 8, !dbg !110
  %call = call i32 @system(ptr noundef %0), !dbg !111
  ret void, !dbg !112
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: nounwind uwtable
define dso_local void @choose_shell() #0 !dbg !113 {
entry:
  %call = call ptr @getenv(ptr noundef @.str.5), !dbg !114
  %add.ptr = getelementptr inbounds i8, ptr %call, i64 1, !dbg !115
  store ptr %add.ptr, ptr @shell, align 8, !dbg !116
  ret void, !dbg !117
}

; Function Attrs: nounwind uwtable
define dso_local void @open_shell() #0 !dbg !118 {
entry:
  %0 = load ptr, ptr @shell, align 8, !dbg !119
  %call = call i32 @system(ptr noundef %0), !dbg !120
  ret void, !dbg !121
}

declare !dbg !122 i32 @system(ptr noundef) #2

; Function Attrs: nounwind uwtable
define dso_local void @page() #0 !dbg !32 {
entry:
  %call = call ptr @getenv(ptr noundef @.str.6), !dbg !125
  %call1 = call ptr @strcpy(ptr noundef @page.line, ptr noundef %call) #6, !dbg !126
  %call2 = call i32 @system(ptr noundef @page.line), !dbg !127
  ret void, !dbg !128
}

; Function Attrs: nounwind
declare !dbg !129 ptr @strcpy(ptr noundef, ptr noundef) #3

; Function Attrs: nounwind uwtable
define dso_local i32 @format(i32 noundef %n) #0 !dbg !132 {
entry:
  %text = alloca [1000 x i8], align 16
    #dbg_value(i32 %n, !136, !DIExpression(), !142)
  call void @llvm.lifetime.start.p0(ptr %text) #6, !dbg !143
    #dbg_declare(ptr %text, !137, !DIExpression(), !144)
  %call = call i32 @digit(i32 noundef %n), !dbg !145
  %conv = trunc i32 %call to i8, !dbg !146
  %and = and i32 %n, 511, !dbg !147
  %idxprom = sext i32 %and to i64, !dbg !148
  %arrayidx = getelementptr inbounds [1000 x i8], ptr %text, i64 0, i64 %idxprom, !dbg !148
  store volatile i8 %conv, ptr %arrayidx, align 1, !dbg !149
  %and1 = and i32 %n, 511, !dbg !150
  %idxprom2 = sext i32 %and1 to i64, !dbg !151
  %arrayidx3 = getelementptr inbounds [1000 x i8], ptr %text, i64 0, i64 %idxprom2, !dbg !151
  %0 = load volatile i8, ptr %arrayidx3, align 1, !dbg !152
  %conv4 = sext i8 %0 to i32, !dbg !153
  call void @llvm.lifetime.end.p0(ptr %text) #6, !dbg !154
  ret i32 %conv4, !dbg !155
}

; Function Attrs: nounwind uwtable
define internal i32 @digit(i32 noundef %n) #0 !dbg !156 {
entry:
  %digits = alloca [100 x i8], align 16
    #dbg_value(i32 %n, !158, !DIExpression(), !163)
  call void @llvm.lifetime.start.p0(ptr %digits) #6, !dbg !164
    #dbg_declare(ptr %digits, !159, !DIExpression(), !165)
  call void @llvm.memset.p0.i64(ptr align 16 %digits, i8 0, i64 100, i1 true), !dbg !166
  %and = and i32 %n, 63, !dbg !167
  %idxprom = sext i32 %and to i64, !dbg !168
  %arrayidx = getelementptr inbounds [100 x i8], ptr %digits, i64 0, i64 %idxprom, !dbg !168
  %0 = load volatile i8, ptr %arrayidx, align 1, !dbg !169
  %conv = sext i8 %0 to i32, !dbg !170
  call void @llvm.lifetime.end.p0(ptr %digits) #6, !dbg !171
  ret i32 %conv, !dbg !172
}

; Function Attrs: nounwind uwtable
define dso_local i32 @walk(i32 noundef %n) #0 !dbg !173 {
entry:
    #dbg_value(i32 %n, !175, !DIExpression(), !176)
  %tobool = icmp ne i32 %n, 0, !dbg !177
  br i1 %tobool, label %cond.true, label %cond.false, !dbg !178

cond.true:                                        ; preds = %entry
  %div = sdiv i32 %n, 2, !dbg !179
  %call = call i32 @walk(i32 noundef %div), !dbg !180
  %call1 = call i32 @format(i32 noundef %n), !dbg !181
  %add = add nsw i32 %call, %call1, !dbg !182
  br label %cond.end, !dbg !183

cond.false:                                       ; preds = %entry
  br label %cond.end, !dbg !183

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %add, %cond.true ], [ 0, %cond.false ], !dbg !184
  ret i32 %cond, !dbg !185
}

; Function Attrs: nounwind uwtable
define dso_local i32 @scratch(i32 noundef %n) #0 !dbg !186 {
entry:
    #dbg_value(i32 %n, !188, !DIExpression(), !195)
  %0 = zext i32 %n to i64, !dbg !196
  %1 = call ptr @llvm.stacksave.p0(), !dbg !196
  %vla = alloca i8, i64 %0, align 16, !dbg !196
    #dbg_value(i64 %0, !189, !DIExpression(), !195)
    #dbg_declare(ptr %vla, !191, !DIExpression(), !197)
  %arrayidx = getelementptr inbounds i8, ptr %vla, i64 0, !dbg !198
  store volatile i8 1, ptr %arrayidx, align 16, !dbg !199
  call void @llvm.stackrestore.p0(ptr %1), !dbg !200
  ret i32 1, !dbg !201
}

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare ptr @llvm.stacksave.p0() #4

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare void @llvm.stackrestore.p0(ptr) #4

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #5

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nocallback nofree nosync nounwind willreturn }
attributes #5 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #6 = { nounwind }

!llvm.dbg.cu = !{!28}
!llvm.module.flags = !{!44, !45, !46, !47, !48, !49}
!llvm.ident = !{!50}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(scope: null, file: !2, line: 15, type: !3, isLocal: true, isDefinition: true)
!2 = !DIFile(filename: "jobs.c", directory: ".", checksumkind: CSK_MD5, checksum: "26a4591e640999bab36fd526a1c68a40")
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 56, elements: !5)
!4 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!5 = !{!6}
!6 = !DISubrange(count: 7)
!7 = !DIGlobalVariableExpression(var: !8, expr: !DIExpression())
!8 = distinct !DIGlobalVariable(scope: null, file: !2, line: 15, type: !9, isLocal: true, isDefinition: true)
!9 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 24, elements: !10)
!10 = !{!11}
!11 = !DISubrange(count: 3)
!12 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression())
!13 = distinct !DIGlobalVariable(scope: null, file: !2, line: 19, type: !14, isLocal: true, isDefinition: true)
!14 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 40, elements: !15)
!15 = !{!16}
!16 = !DISubrange(count: 5)
!17 = !DIGlobalVariableExpression(var: !18, expr: !DIExpression())
!18 = distinct !DIGlobalVariable(scope: null, file: !2, line: 19, type: !19, isLocal: true, isDefinition: true)
!19 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 48, elements: !20)
!20 = !{!21}
!21 = !DISubrange(count: 6)
!22 = !DIGlobalVariableExpression(var: !23, expr: !DIExpression())
!23 = distinct !DIGlobalVariable(scope: null, file: !2, line: 19, type: !9, isLocal: true, isDefinition: true)
!24 = !DIGlobalVariableExpression(var: !25, expr: !DIExpression())
!25 = distinct !DIGlobalVariable(scope: null, file: !2, line: 23, type: !19, isLocal: true, isDefinition: true)
!26 = !DIGlobalVariableExpression(var: !27, expr: !DIExpression())
!27 = distinct !DIGlobalVariable(name: "shell", scope: !28, file: !2, line: 7, type: !42, isLocal: true, isDefinition: true)
!28 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, globals: !29, splitDebugInlining: false, nameTableKind: None)
!29 = !{!0, !7, !12, !17, !22, !24, !30, !38, !40, !26}
!30 = !DIGlobalVariableExpression(var: !31, expr: !DIExpression())
!31 = distinct !DIGlobalVariable(name: "line", scope: !32, file: !2, line: 27, type: !35, isLocal: true, isDefinition: true)
!32 = distinct !DISubprogram(name: "page", scope: !2, file: !2, line: 26, type: !33, scopeLine: 26, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !28, keyInstructions: true)
!33 = !DISubroutineType(types: !34)
!34 = !{null}
!35 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 512, elements: !36)
!36 = !{!37}
!37 = !DISubrange(count: 64)
!38 = !DIGlobalVariableExpression(var: !39, expr: !DIExpression())
!39 = distinct !DIGlobalVariable(scope: null, file: !2, line: 28, type: !19, isLocal: true, isDefinition: true)
!40 = !DIGlobalVariableExpression(var: !41, expr: !DIExpression())
!41 = distinct !DIGlobalVariable(scope: null, file: !2, line: 7, type: !9, isLocal: true, isDefinition: true)
!42 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !43, size: 64)
!43 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !4)
!44 = !{i32 7, !"Dwarf Version", i32 5}
!45 = !{i32 2, !"Debug Info Version", i32 3}
!46 = !{i32 1, !"wchar_size", i32 4}
!47 = !{i32 8, !"PIC Level", i32 2}
!48 = !{i32 7, !"PIE Level", i32 2}
!49 = !{i32 7, !"uwtable", i32 2}
!50 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!51 = distinct !DISubprogram(name: "edit", scope: !2, file: !2, line: 15, type: !33, scopeLine: 15, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !28, keyInstructions: true)
!52 = !DILocation(line: 15, column: 26, scope: !51)
!53 = !DILocation(line: 15, column: 19, scope: !51)
!54 = !DILocation(line: 15, column: 52, scope: !51, atomGroup: 1, atomRank: 1)
!55 = distinct !DISubprogram(name: "launch", scope: !2, file: !2, line: 14, type: !56, scopeLine: 14, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !28, retainedNodes: !58, keyInstructions: true)
!56 = !DISubroutineType(types: !57)
!57 = !{null, !42}
!58 = !{!59}
!59 = !DILocalVariable(name: "program", arg: 1, scope: !55, file: !2, line: 14, type: !42)
!60 = !DILocation(line: 0, scope: !55)
!61 = !DILocation(line: 14, column: 43, scope: !55)
!62 = !DILocation(line: 14, column: 60, scope: !55, atomGroup: 1, atomRank: 1)
!63 = distinct !DISubprogram(name: "setting", scope: !2, file: !2, line: 9, type: !64, scopeLine: 9, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !28, retainedNodes: !66, keyInstructions: true)
!64 = !DISubroutineType(types: !65)
!65 = !{!42, !42, !42}
!66 = !{!67, !68, !69}
!67 = !DILocalVariable(name: "key", arg: 1, scope: !63, file: !2, line: 9, type: !42)
!68 = !DILocalVariable(name: "fallback", arg: 2, scope: !63, file: !2, line: 9, type: !42)
!69 = !DILocalVariable(name: "value", scope: !63, file: !2, line: 10, type: !42)
!70 = !DILocation(line: 0, scope: !63)
!71 = !DILocation(line: 10, column: 23, scope: !63, atomGroup: 1, atomRank: 2)
!72 = !DILocation(line: 11, column: 10, scope: !63, atomGroup: 3, atomRank: 2)
!73 = !DILocation(line: 11, column: 10, scope: !63, atomGroup: 3, atomRank: 1)
!74 = !DILocation(line: 11, column: 10, scope: !63)
!75 = !DILocation(line: 11, column: 10, scope: !63, atomGroup: 4, atomRank: 2)
!76 = !DILocation(line: 11, column: 3, scope: !63, atomGroup: 4, atomRank: 1)
!77 = distinct !DISubprogram(name: "report", scope: !2, file: !2, line: 18, type: !78, scopeLine: 18, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !28, retainedNodes: !81, keyInstructions: true)
!78 = !DISubroutineType(types: !79)
!79 = !{null, !80}
!80 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!81 = !{!82, !83}
!82 = !DILocalVariable(name: "all", arg: 1, scope: !77, file: !2, line: 18, type: !80)
!83 = !DILocalVariable(name: "job", scope: !77, file: !2, line: 19, type: !84)
!84 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "job", file: !2, line: 6, size: 128, elements: !85)
!85 = !{!86, !87}
!86 = !DIDerivedType(tag: DW_TAG_member, name: "user", scope: !84, file: !2, line: 6, baseType: !42, size: 64)
!87 = !DIDerivedType(tag: DW_TAG_member, name: "command", scope: !84, file: !2, line: 6, baseType: !42, size: 64, offset: 64)
!88 = !DILocation(line: 0, scope: !77)
!89 = !DILocation(line: 19, column: 3, scope: !77)
!90 = !DILocation(line: 19, column: 14, scope: !77)
!91 = !DILocation(line: 19, column: 20, scope: !77)
!92 = !DILocation(line: 19, column: 21, scope: !77, atomGroup: 1, atomRank: 2)
!93 = !DILocation(line: 19, column: 20, scope: !77, atomGroup: 1, atomRank: 1)
!94 = !DILocation(line: 19, column: 37, scope: !77)
!95 = !DILocation(line: 19, column: 37, scope: !77, atomGroup: 1, atomRank: 2)
!96 = !DILocation(line: 20, column: 3, scope: !77)
!97 = !DILocation(line: 21, column: 1, scope: !77)
!98 = !DILocation(line: 21, column: 1, scope: !77, atomGroup: 2, atomRank: 1)
!99 = !DISubprogram(name: "getenv", scope: !2, file: !2, line: 2, type: !100, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!100 = !DISubroutineType(types: !101)
!101 = !{!102, !42}
!102 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !4, size: 64)
!103 = distinct !DISubprogram(name: "run", scope: !2, file: !2, line: 17, type: !104, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !28, retainedNodes: !107, keyInstructions: true)
!104 = !DISubroutineType(types: !105)
!105 = !{null, !106}
!106 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !84, size: 64)
!107 = !{!108}
!108 = !DILocalVariable(name: "job", arg: 1, scope: !103, file: !2, line: 17, type: !106)
!109 = !DILocation(line: 0, scope: !103)
!110 = !DILocation(line: 17, column: 48, scope: !103)
!111 = !DILocation(line: 17, column: 36, scope: !103)
!112 = !DILocation(line: 17, column: 58, scope: !103, atomGroup: 1, atomRank: 1)
!113 = distinct !DISubprogram(name: "choose_shell", scope: !2, file: !2, line: 23, type: !33, scopeLine: 23, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !28, keyInstructions: true)
!114 = !DILocation(line: 23, column: 35, scope: !113)
!115 = !DILocation(line: 23, column: 51, scope: !113, atomGroup: 1, atomRank: 2)
!116 = !DILocation(line: 23, column: 33, scope: !113, atomGroup: 1, atomRank: 1)
!117 = !DILocation(line: 23, column: 56, scope: !113, atomGroup: 2, atomRank: 1)
!118 = distinct !DISubprogram(name: "open_shell", scope: !2, file: !2, line: 24, type: !33, scopeLine: 24, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !28, keyInstructions: true)
!119 = !DILocation(line: 24, column: 32, scope: !118)
!120 = !DILocation(line: 24, column: 25, scope: !118)
!121 = !DILocation(line: 24, column: 40, scope: !118, atomGroup: 1, atomRank: 1)
!122 = !DISubprogram(name: "system", scope: !2, file: !2, line: 3, type: !123, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!123 = !DISubroutineType(types: !124)
!124 = !{!80, !42}
!125 = !DILocation(line: 28, column: 16, scope: !32)
!126 = !DILocation(line: 28, column: 3, scope: !32)
!127 = !DILocation(line: 29, column: 3, scope: !32)
!128 = !DILocation(line: 30, column: 1, scope: !32, atomGroup: 1, atomRank: 1)
!129 = !DISubprogram(name: "strcpy", scope: !2, file: !2, line: 4, type: !130, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!130 = !DISubroutineType(types: !131)
!131 = !{!102, !102, !42}
!132 = distinct !DISubprogram(name: "format", scope: !2, file: !2, line: 37, type: !133, scopeLine: 37, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !28, retainedNodes: !135, keyInstructions: true)
!133 = !DISubroutineType(types: !134)
!134 = !{!80, !80}
!135 = !{!136, !137}
!136 = !DILocalVariable(name: "n", arg: 1, scope: !132, file: !2, line: 37, type: !80)
!137 = !DILocalVariable(name: "text", scope: !132, file: !2, line: 38, type: !138)
!138 = !DICompositeType(tag: DW_TAG_array_type, baseType: !139, size: 8000, elements: !140)
!139 = !DIDerivedType(tag: DW_TAG_volatile_type, baseType: !4)
!140 = !{!141}
!141 = !DISubrange(count: 1000)
!142 = !DILocation(line: 0, scope: !132)
!143 = !DILocation(line: 38, column: 3, scope: !132)
!144 = !DILocation(line: 38, column: 17, scope: !132)
!145 = !DILocation(line: 39, column: 19, scope: !132, atomGroup: 1, atomRank: 3)
!146 = !DILocation(line: 39, column: 19, scope: !132, atomGroup: 1, atomRank: 2)
!147 = !DILocation(line: 39, column: 10, scope: !132)
!148 = !DILocation(line: 39, column: 3, scope: !132)
!149 = !DILocation(line: 39, column: 17, scope: !132, atomGroup: 1, atomRank: 1)
!150 = !DILocation(line: 40, column: 17, scope: !132)
!151 = !DILocation(line: 40, column: 10, scope: !132)
!152 = !DILocation(line: 40, column: 10, scope: !132, atomGroup: 3, atomRank: 3)
!153 = !DILocation(line: 40, column: 10, scope: !132, atomGroup: 3, atomRank: 2)
!154 = !DILocation(line: 41, column: 1, scope: !132)
!155 = !DILocation(line: 40, column: 3, scope: !132, atomGroup: 3, atomRank: 1)
!156 = distinct !DISubprogram(name: "digit", scope: !2, file: !2, line: 32, type: !133, scopeLine: 32, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !28, retainedNodes: !157, keyInstructions: true)
!157 = !{!158, !159}
!158 = !DILocalVariable(name: "n", arg: 1, scope: !156, file: !2, line: 32, type: !80)
!159 = !DILocalVariable(name: "digits", scope: !156, file: !2, line: 33, type: !160)
!160 = !DICompositeType(tag: DW_TAG_array_type, baseType: !139, size: 800, elements: !161)
!161 = !{!162}
!162 = !DISubrange(count: 100)
!163 = !DILocation(line: 0, scope: !156)
!164 = !DILocation(line: 33, column: 3, scope: !156)
!165 = !DILocation(line: 33, column: 17, scope: !156)
!166 = !DILocation(line: 33, column: 17, scope: !156, atomGroup: 1, atomRank: 1)
!167 = !DILocation(line: 34, column: 19, scope: !156)
!168 = !DILocation(line: 34, column: 10, scope: !156)
!169 = !DILocation(line: 34, column: 10, scope: !156, atomGroup: 3, atomRank: 3)
!170 = !DILocation(line: 34, column: 10, scope: !156, atomGroup: 3, atomRank: 2)
!171 = !DILocation(line: 35, column: 1, scope: !156)
!172 = !DILocation(line: 34, column: 3, scope: !156, atomGroup: 3, atomRank: 1)
!173 = distinct !DISubprogram(name: "walk", scope: !2, file: !2, line: 43, type: !133, scopeLine: 43, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !28, retainedNodes: !174, keyInstructions: true)
!174 = !{!175}
!175 = !DILocalVariable(name: "n", arg: 1, scope: !173, file: !2, line: 43, type: !80)
!176 = !DILocation(line: 0, scope: !173)
!177 = !DILocation(line: 43, column: 26, scope: !173, atomGroup: 2, atomRank: 2)
!178 = !DILocation(line: 43, column: 26, scope: !173, atomGroup: 2, atomRank: 1)
!179 = !DILocation(line: 43, column: 37, scope: !173)
!180 = !DILocation(line: 43, column: 30, scope: !173)
!181 = !DILocation(line: 43, column: 44, scope: !173)
!182 = !DILocation(line: 43, column: 42, scope: !173)
!183 = !DILocation(line: 43, column: 26, scope: !173)
!184 = !DILocation(line: 43, column: 26, scope: !173, atomGroup: 1, atomRank: 2)
!185 = !DILocation(line: 43, column: 19, scope: !173, atomGroup: 1, atomRank: 1)
!186 = distinct !DISubprogram(name: "scratch", scope: !2, file: !2, line: 45, type: !133, scopeLine: 45, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !28, retainedNodes: !187, keyInstructions: true)
!187 = !{!188, !189, !191}
!188 = !DILocalVariable(name: "n", arg: 1, scope: !186, file: !2, line: 45, type: !80)
!189 = !DILocalVariable(name: "__vla_expr0", scope: !186, type: !190, flags: DIFlagArtificial)
!190 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!191 = !DILocalVariable(name: "bytes", scope: !186, file: !2, line: 46, type: !192)
!192 = !DICompositeType(tag: DW_TAG_array_type, baseType: !139, elements: !193)
!193 = !{!194}
!194 = !DISubrange(count: !189)
!195 = !DILocation(line: 0, scope: !186)
!196 = !DILocation(line: 46, column: 3, scope: !186)
!197 = !DILocation(line: 46, column: 17, scope: !186)
!198 = !DILocation(line: 47, column: 10, scope: !186)
!199 = !DILocation(line: 47, column: 19, scope: !186, atomGroup: 2, atomRank: 1)
!200 = !DILocation(line: 48, column: 1, scope: !186)
!201 = !DILocation(line: 48, column: 1, scope: !186, atomGroup: 3, atomRank: 1)
