; ModuleID = '<stdin>'
source_filename = "ledger.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.Account = type { i64, i64 }
%struct.Overdrawn = type { i64 }

$_ZTS9Overdrawn = comdat any

$_ZTI9Overdrawn = comdat any

@_ZL14fees_collected = internal global i64 0, align 8, !dbg !0
@_ZTVN10__cxxabiv117__class_type_infoE = external global [0 x ptr]
@_ZTS9Overdrawn = linkonce_odr dso_local constant [11 x i8] c"9Overdrawn\00", comdat, align 1
@_ZTI9Overdrawn = linkonce_odr dso_local constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS9Overdrawn }, comdat, align 8

; Function Attrs: mustprogress uwtable
define dso_local void @_Z7depositR7Accountl(ptr noundef nonnull align 8 dereferenceable(16) %account, i64 noundef %amount) #0 !dbg !17 {
entry:
    #dbg_value(ptr %account, !26, !DIExpression(), !28)
    #dbg_value(i64 %amount, !27, !DIExpression(), !28)
  %balance = getelementptr inbounds %struct.Account, ptr %account, i32 0, i32 0, !dbg !29
  %0 = load i64, ptr %balance, align 8, !dbg !30
  %add = add nsw i64 %0, %amount, !dbg !30
  store i64 %add, ptr %balance, align 8, !dbg !30
  call void @_ZL10charge_feeR7Account(ptr noundef nonnull align 8 dereferenceable(16) %account), !dbg !31
  ret void, !dbg !32
}

; Function Attrs: mustprogress nounwind uwtable
define internal void @_ZL10charge_feeR7Account(ptr noundef nonnull align 8 dereferenceable(16) %account) #1 !dbg !33 {
entry:
    #dbg_value(ptr %account, !37, !DIExpression(), !38)
  %balance = getelementptr inbounds %struct.Account, ptr %account, i32 0, i32 0, !dbg !39
  %0 = load i64, ptr %balance, align 8, !dbg !40
  %sub = sub nsw i64 %0, 1, !dbg !40
  store i64 %sub, ptr %balance, align 8, !dbg !40
  %1 = load i64, ptr @_ZL14fees_collected, align 8, !dbg !41
  %add = add nsw i64 %1, 1, !dbg !41
  store i64 %add, ptr @_ZL14fees_collected, align 8, !dbg !41
  ret void, !dbg !42
}

; Function Attrs: mustprogress uwtable
define dso_local void @_Z8withdrawR7Accountl(ptr noundef nonnull align 8 dereferenceable(16) %account, i64 noundef %amount) #0 !dbg !43 {
entry:
    #dbg_value(ptr %account, !45, !DIExpression(), !47)
    #dbg_value(i64 %amount, !46, !DIExpression(), !47)
  call void @_ZL11check_fundsRK7Accountl(ptr noundef nonnull align 8 dereferenceable(16) %account, i64 noundef %amount), !dbg !48
  %balance = getelementptr inbounds %struct.Account, ptr %account, i32 0, i32 0, !dbg !49
  %0 = load i64, ptr %balance, align 8, !dbg !50
  %sub = sub nsw i64 %0, %amount, !dbg !50
  store i64 %sub, ptr %balance, align 8, !dbg !50
  ret void, !dbg !51
}

; Function Attrs: mustprogress uwtable
define internal void @_ZL11check_fundsRK7Accountl(ptr noundef nonnull align 8 dereferenceable(16) %account, i64 noundef %amount) #0 personality ptr @__gxx_personality_v0 !dbg !52 {
entry:
    #dbg_value(ptr %account, !58, !DIExpression(), !60)
    #dbg_value(i64 %amount, !59, !DIExpression(), !60)
  %call = call noundef i64 @_ZL9availableRK7Account(ptr noundef nonnull align 8 dereferenceable(16) %account), !dbg !61
  %cmp = icmp sgt i64 %amount, %call, !dbg !63
  br i1 %cmp, label %if.then, label %if.end, !dbg !64

if.then:                                          ; preds = %entry
  %exception = call ptr @__cxa_allocate_exception(i64 8) #2, !dbg !65
  %missing = getelementptr inbounds %struct.Overdrawn, ptr %exception, i32 0, i32 0, !dbg !66
  %call1 = invoke noundef i64 @_ZL9availableRK7Account(ptr noundef nonnull align 8 dereferenceable(16) %account)
          to label %invoke.cont unwind label %lpad, !dbg !67

invoke.cont:                                      ; preds = %if.then
  %sub = sub nsw i64 %amount, %call1, !dbg !68
  store i64 %sub, ptr %missing, align 16, !dbg !66
  call void @__cxa_throw(ptr %exception, ptr @_ZTI9Overdrawn, ptr null) #3, !dbg !65
  unreachable, !dbg !65

lpad:                                             ; preds = %if.then
  %0 = landingpad { ptr, i32 }
          cleanup, !dbg !69
  %1 = extractvalue { ptr, i32 } %0, 0, !dbg !69
  %2 = extractvalue { ptr, i32 } %0, 1, !dbg !69
  call void @__cxa_free_exception(ptr %exception) #2, !dbg !65
  br label %eh.resume, !dbg !65

if.end:                                           ; preds = %entry
  ret void, !dbg !70

eh.resume:                                        ; preds = %lpad
  %lpad.val = insertvalue { ptr, i32 } poison, ptr %1, 0, !dbg !65
  %lpad.val2 = insertvalue { ptr, i32 } %lpad.val, i32 %2, 1, !dbg !65
  resume { ptr, i32 } %lpad.val2, !dbg !65
}

; Function Attrs: mustprogress uwtable
define dso_local void @_Z8transferR7AccountS0_l(ptr noundef nonnull align 8 dereferenceable(16) %from, ptr noundef nonnull align 8 dereferenceable(16) %to, i64 noundef %amount) #0 !dbg !71 {
entry:
    #dbg_value(ptr %from, !75, !DIExpression(), !78)
    #dbg_value(ptr %to, !76, !DIExpression(), !78)
    #dbg_value(i64 %amount, !77, !DIExpression(), !78)
  call void @_Z8withdrawR7Accountl(ptr noundef nonnull align 8 dereferenceable(16) %from, i64 noundef %amount), !dbg !79
  call void @_Z7depositR7Accountl(ptr noundef nonnull align 8 dereferenceable(16) %to, i64 noundef %amount), !dbg !80
  ret void, !dbg !81
}

; Function Attrs: mustprogress nounwind uwtable
define dso_local noundef i64 @_Z4feesv() #1 !dbg !82 {
entry:
  %0 = load i64, ptr @_ZL14fees_collected, align 8, !dbg !85
  ret i64 %0, !dbg !86
}

; Function Attrs: mustprogress uwtable
define dso_local noundef i64 @_Z11skip_debtorPK7Accounti(ptr noundef %accounts, i32 noundef %count) #0 !dbg !87 {
entry:
    #dbg_value(ptr %accounts, !93, !DIExpression(), !95)
    #dbg_value(i32 %count, !94, !DIExpression(), !95)
  %add.ptr = getelementptr inbounds %struct.Account, ptr %accounts, i64 1, !dbg !96
  %sub = sub nsw i32 %count, 1, !dbg !97
  %call = call noundef i64 @_Z9in_creditPK7Accounti(ptr noundef %add.ptr, i32 noundef %sub), !dbg !98
  ret i64 %call, !dbg !99
}

; Function Attrs: mustprogress uwtable
define dso_local noundef i64 @_Z9in_creditPK7Accounti(ptr noundef %accounts, i32 noundef %count) #0 !dbg !100 {
entry:
    #dbg_value(ptr %accounts, !102, !DIExpression(), !104)
    #dbg_value(i32 %count, !103, !DIExpression(), !104)
  %cmp = icmp eq i32 %count, 0, !dbg !105
  br i1 %cmp, label %if.then, label %if.end, !dbg !107

if.then:                                          ; preds = %entry
  br label %return, !dbg !108

if.end:                                           ; preds = %entry
  %balance = getelementptr inbounds %struct.Account, ptr %accounts, i32 0, i32 0, !dbg !109
  %0 = load i64, ptr %balance, align 8, !dbg !109
  %cmp1 = icmp slt i64 %0, 0, !dbg !111
  br i1 %cmp1, label %if.then2, label %if.end3, !dbg !112

if.then2:                                         ; preds = %if.end
  %call = call noundef i64 @_Z11skip_debtorPK7Accounti(ptr noundef %accounts, i32 noundef %count), !dbg !113
  br label %return, !dbg !114

if.end3:                                          ; preds = %if.end
  %balance4 = getelementptr inbounds %struct.Account, ptr %accounts, i32 0, i32 0, !dbg !115
  %1 = load i64, ptr %balance4, align 8, !dbg !115
  %add.ptr = getelementptr inbounds %struct.Account, ptr %accounts, i64 1, !dbg !116
  %sub = sub nsw i32 %count, 1, !dbg !117
  %call5 = call noundef i64 @_Z9in_creditPK7Accounti(ptr noundef %add.ptr, i32 noundef %sub), !dbg !118
  %add = add nsw i64 %1, %call5, !dbg !119
  br label %return, !dbg !120

return:                                           ; preds = %if.end3, %if.then2, %if.then
  %retval.0 = phi i64 [ 0, %if.then ], [ %call, %if.then2 ], [ %add, %if.end3 ], !dbg !104
  ret i64 %retval.0, !dbg !121
}

; Function Attrs: mustprogress nounwind uwtable
define internal noundef i64 @_ZL9availableRK7Account(ptr noundef nonnull align 8 dereferenceable(16) %account) #1 !dbg !122 {
entry:
    #dbg_value(ptr %account, !126, !DIExpression(), !127)
  %balance = getelementptr inbounds %struct.Account, ptr %account, i32 0, i32 0, !dbg !128
  %0 = load i64, ptr %balance, align 8, !dbg !128
  %limit = getelementptr inbounds %struct.Account, ptr %account, i32 0, i32 1, !dbg !129
  %1 = load i64, ptr %limit, align 8, !dbg !129
  %add = add nsw i64 %0, %1, !dbg !130
  ret i64 %add, !dbg !131
}

declare ptr @__cxa_allocate_exception(i64)

declare i32 @__gxx_personality_v0(...)

declare void @__cxa_free_exception(ptr)

declare void @__cxa_throw(ptr, ptr, ptr)

attributes #0 = { mustprogress uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nounwind }
attributes #3 = { noreturn }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!10, !11, !12, !13, !14, !15}
!llvm.ident = !{!16}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "fees_collected", linkageName: "_ZL14fees_collected", scope: !2, file: !3, line: 12, type: !8, isLocal: true, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, producer: "Debian clang version 19.1.7 (3~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !4, globals: !9, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "ledger.cpp", directory: ".", checksumkind: CSK_MD5, checksum: "195c03a948add3c2fd4c2518c17666e3")
!4 = !{!5}
!5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Overdrawn", file: !3, line: 3, size: 64, flags: DIFlagTypePassByValue, elements: !6, identifier: "_ZTS9Overdrawn")
!6 = !{!7}
!7 = !DIDerivedType(tag: DW_TAG_member, name: "missing", scope: !5, file: !3, line: 4, baseType: !8, size: 64)
!8 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!9 = !{!0}
!10 = !{i32 7, !"Dwarf Version", i32 5}
!11 = !{i32 2, !"Debug Info Version", i32 3}
!12 = !{i32 1, !"wchar_size", i32 4}
!13 = !{i32 8, !"PIC Level", i32 2}
!14 = !{i32 7, !"PIE Level", i32 2}
!15 = !{i32 7, !"uwtable", i32 2}
!16 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
!17 = distinct !DISubprogram(name: "deposit", linkageName: "_Z7depositR7Accountl", scope: !3, file: !3, line: 26, type: !18, scopeLine: 26, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !25)
!18 = !DISubroutineType(types: !19)
!19 = !{null, !20, !8}
!20 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !21, size: 64)
!21 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Account", file: !3, line: 7, size: 128, flags: DIFlagTypePassByValue, elements: !22, identifier: "_ZTS7Account")
!22 = !{!23, !24}
!23 = !DIDerivedType(tag: DW_TAG_member, name: "balance", scope: !21, file: !3, line: 8, baseType: !8, size: 64)
!24 = !DIDerivedType(tag: DW_TAG_member, name: "limit", scope: !21, file: !3, line: 9, baseType: !8, size: 64, offset: 64)
!25 = !{!26, !27}
!26 = !DILocalVariable(name: "account", arg: 1, scope: !17, file: !3, line: 26, type: !20)
!27 = !DILocalVariable(name: "amount", arg: 2, scope: !17, file: !3, line: 26, type: !8)
!28 = !DILocation(line: 0, scope: !17)
!29 = !DILocation(line: 27, column: 11, scope: !17)
!30 = !DILocation(line: 27, column: 19, scope: !17)
!31 = !DILocation(line: 28, column: 3, scope: !17)
!32 = !DILocation(line: 29, column: 1, scope: !17)
!33 = distinct !DISubprogram(name: "charge_fee", linkageName: "_ZL10charge_feeR7Account", scope: !3, file: !3, line: 21, type: !34, scopeLine: 21, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !36)
!34 = !DISubroutineType(types: !35)
!35 = !{null, !20}
!36 = !{!37}
!37 = !DILocalVariable(name: "account", arg: 1, scope: !33, file: !3, line: 21, type: !20)
!38 = !DILocation(line: 0, scope: !33)
!39 = !DILocation(line: 22, column: 11, scope: !33)
!40 = !DILocation(line: 22, column: 19, scope: !33)
!41 = !DILocation(line: 23, column: 18, scope: !33)
!42 = !DILocation(line: 24, column: 1, scope: !33)
!43 = distinct !DISubprogram(name: "withdraw", linkageName: "_Z8withdrawR7Accountl", scope: !3, file: !3, line: 31, type: !18, scopeLine: 31, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !44)
!44 = !{!45, !46}
!45 = !DILocalVariable(name: "account", arg: 1, scope: !43, file: !3, line: 31, type: !20)
!46 = !DILocalVariable(name: "amount", arg: 2, scope: !43, file: !3, line: 31, type: !8)
!47 = !DILocation(line: 0, scope: !43)
!48 = !DILocation(line: 32, column: 3, scope: !43)
!49 = !DILocation(line: 33, column: 11, scope: !43)
!50 = !DILocation(line: 33, column: 19, scope: !43)
!51 = !DILocation(line: 34, column: 1, scope: !43)
!52 = distinct !DISubprogram(name: "check_funds", linkageName: "_ZL11check_fundsRK7Accountl", scope: !3, file: !3, line: 16, type: !53, scopeLine: 16, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !57)
!53 = !DISubroutineType(types: !54)
!54 = !{null, !55, !8}
!55 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !56, size: 64)
!56 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !21)
!57 = !{!58, !59}
!58 = !DILocalVariable(name: "account", arg: 1, scope: !52, file: !3, line: 16, type: !55)
!59 = !DILocalVariable(name: "amount", arg: 2, scope: !52, file: !3, line: 16, type: !8)
!60 = !DILocation(line: 0, scope: !52)
!61 = !DILocation(line: 17, column: 16, scope: !62)
!62 = distinct !DILexicalBlock(scope: !52, file: !3, line: 17, column: 7)
!63 = !DILocation(line: 17, column: 14, scope: !62)
!64 = !DILocation(line: 17, column: 7, scope: !52)
!65 = !DILocation(line: 18, column: 5, scope: !62)
!66 = !DILocation(line: 18, column: 20, scope: !62)
!67 = !DILocation(line: 18, column: 30, scope: !62)
!68 = !DILocation(line: 18, column: 28, scope: !62)
!69 = !DILocation(line: 19, column: 1, scope: !62)
!70 = !DILocation(line: 19, column: 1, scope: !52)
!71 = distinct !DISubprogram(name: "transfer", linkageName: "_Z8transferR7AccountS0_l", scope: !3, file: !3, line: 36, type: !72, scopeLine: 36, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !74)
!72 = !DISubroutineType(types: !73)
!73 = !{null, !20, !20, !8}
!74 = !{!75, !76, !77}
!75 = !DILocalVariable(name: "from", arg: 1, scope: !71, file: !3, line: 36, type: !20)
!76 = !DILocalVariable(name: "to", arg: 2, scope: !71, file: !3, line: 36, type: !20)
!77 = !DILocalVariable(name: "amount", arg: 3, scope: !71, file: !3, line: 36, type: !8)
!78 = !DILocation(line: 0, scope: !71)
!79 = !DILocation(line: 37, column: 3, scope: !71)
!80 = !DILocation(line: 38, column: 3, scope: !71)
!81 = !DILocation(line: 39, column: 1, scope: !71)
!82 = distinct !DISubprogram(name: "fees", linkageName: "_Z4feesv", scope: !3, file: !3, line: 41, type: !83, scopeLine: 41, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2)
!83 = !DISubroutineType(types: !84)
!84 = !{!8}
!85 = !DILocation(line: 41, column: 22, scope: !82)
!86 = !DILocation(line: 41, column: 15, scope: !82)
!87 = distinct !DISubprogram(name: "skip_debtor", linkageName: "_Z11skip_debtorPK7Accounti", scope: !3, file: !3, line: 46, type: !88, scopeLine: 46, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !92)
!88 = !DISubroutineType(types: !89)
!89 = !{!8, !90, !91}
!90 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !56, size: 64)
!91 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!92 = !{!93, !94}
!93 = !DILocalVariable(name: "accounts", arg: 1, scope: !87, file: !3, line: 46, type: !90)
!94 = !DILocalVariable(name: "count", arg: 2, scope: !87, file: !3, line: 46, type: !91)
!95 = !DILocation(line: 0, scope: !87)
!96 = !DILocation(line: 46, column: 82, scope: !87)
!97 = !DILocation(line: 46, column: 93, scope: !87)
!98 = !DILocation(line: 46, column: 63, scope: !87)
!99 = !DILocation(line: 46, column: 56, scope: !87)
!100 = distinct !DISubprogram(name: "in_credit", linkageName: "_Z9in_creditPK7Accounti", scope: !3, file: !3, line: 48, type: !88, scopeLine: 48, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !101)
!101 = !{!102, !103}
!102 = !DILocalVariable(name: "accounts", arg: 1, scope: !100, file: !3, line: 48, type: !90)
!103 = !DILocalVariable(name: "count", arg: 2, scope: !100, file: !3, line: 48, type: !91)
!104 = !DILocation(line: 0, scope: !100)
!105 = !DILocation(line: 49, column: 13, scope: !106)
!106 = distinct !DILexicalBlock(scope: !100, file: !3, line: 49, column: 7)
!107 = !DILocation(line: 49, column: 7, scope: !100)
!108 = !DILocation(line: 50, column: 5, scope: !106)
!109 = !DILocation(line: 51, column: 17, scope: !110)
!110 = distinct !DILexicalBlock(scope: !100, file: !3, line: 51, column: 7)
!111 = !DILocation(line: 51, column: 25, scope: !110)
!112 = !DILocation(line: 51, column: 7, scope: !100)
!113 = !DILocation(line: 52, column: 12, scope: !110)
!114 = !DILocation(line: 52, column: 5, scope: !110)
!115 = !DILocation(line: 53, column: 20, scope: !100)
!116 = !DILocation(line: 53, column: 49, scope: !100)
!117 = !DILocation(line: 53, column: 60, scope: !100)
!118 = !DILocation(line: 53, column: 30, scope: !100)
!119 = !DILocation(line: 53, column: 28, scope: !100)
!120 = !DILocation(line: 53, column: 3, scope: !100)
!121 = !DILocation(line: 54, column: 1, scope: !100)
!122 = distinct !DISubprogram(name: "available", linkageName: "_ZL9availableRK7Account", scope: !3, file: !3, line: 14, type: !123, scopeLine: 14, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !125)
!123 = !DISubroutineType(types: !124)
!124 = !{!8, !55}
!125 = !{!126}
!126 = !DILocalVariable(name: "account", arg: 1, scope: !122, file: !3, line: 14, type: !55)
!127 = !DILocation(line: 0, scope: !122)
!128 = !DILocation(line: 14, column: 64, scope: !122)
!129 = !DILocation(line: 14, column: 82, scope: !122)
!130 = !DILocation(line: 14, column: 72, scope: !122)
!131 = !DILocation(line: 14, column: 49, scope: !122)
