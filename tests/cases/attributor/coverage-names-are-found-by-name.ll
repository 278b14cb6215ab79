; With -fcoverage-mapping, clang lists the functions that it did not emit in this local variable,
; and LLVM's instrprof pass finds it by its name (InstrProf.h, getCoverageUnusedNamesVarName). Each
; coverage record needs its name (CoverageMappingFormat.rst), or llvm-cov refuses the whole file.

; CHECK-DAG: @__profn_never_called =
; CHECK-DAG: @__llvm_coverage_names = {{.*}}@__profn_never_called
@__profn_never_called = private constant [12 x i8] c"never_called"
@__llvm_coverage_names = internal constant [1 x ptr] [ptr @__profn_never_called]

define i32 @main() {
  ret i32 0
}
