; The runtime loop calls @row, which opens a parallel region. Workers must be able to run it: keep
; the generic state machine, go SPMD, or build a machine that calls its wrapper (directly or not).
target triple = "nvptx64-nvidia-cuda"

%config = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
%env = type { %config, ptr, ptr }
; CHECK: {{@rows_kernel_environment = .* [{] (i8 1, i8 [01], i8 1|i8 0, i8 [01], i8 [23]),|call .*@__kmpc_kernel_parallel\((.|[[:space:]])*call void (%|@cells_wrapper)}}
@rows_kernel_environment = constant %env { %config { i8 1, i8 1, i8 1, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }

define weak ptx_kernel void @rows(ptr %launch, ptr %grid) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @rows_kernel_environment, ptr %launch)
  %main = icmp eq i32 %role, -1
  br i1 %main, label %body, label %exit
body:
  call void @__kmpc_distribute_static_loop_4u(ptr null, ptr @row, ptr %grid, i32 6, i32 0)
  call void @__kmpc_target_deinit()
  br label %exit
exit:
  ret void
}

; CHECK: call void @__kmpc_parallel_51({{.*}}@cells,
define internal void @row(i32 %index, ptr %grid) {
  call void @__kmpc_parallel_51(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @cells, ptr @cells_wrapper, ptr null, i64 0)
  ret void
}

define internal void @cells(ptr %thread, ptr %bound) {
  call void @update_cell()
  ret void
}

define internal void @cells_wrapper(i16 %level, i32 %thread) {
  call void @cells(ptr null, ptr null)
  ret void
}

define weak i32 @__kmpc_target_init(ptr %environment, ptr %launch) {
  ret i32 0
}

declare void @update_cell() "llvm.assume"="omp_no_openmp"
declare void @__kmpc_target_deinit()
declare void @__kmpc_distribute_static_loop_4u(ptr, ptr, ptr, i32, i32)
declare void @__kmpc_parallel_51(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64)

!llvm.module.flags = !{!0, !1}
!nvvm.annotations = !{!2}
!0 = !{i32 7, !"openmp", i32 51}
!1 = !{i32 7, !"openmp-device", i32 51}
!2 = !{ptr @rows, !"kernel", i32 1}
