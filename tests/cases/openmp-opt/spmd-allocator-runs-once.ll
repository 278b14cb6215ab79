; Sequential code of a generic kernel runs on one thread. @reserving moves the arena's cursor, so
; it must stay generic (mode 1) or test the thread id; @plain has no such effect and becomes SPMD.
target triple = "nvptx64-nvidia-cuda"

%config = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
%env = type { %config, ptr, ptr }
@cursor = global i32 0
; CHECK: @plain_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 {{[23]}},
; CHECK: {{@reserving_kernel_environment = .* [{] i8 [01], i8 [01], i8 1,|call .*@(__kmpc_get_hardware_thread_id_in_block|llvm.nvvm.read.ptx.sreg.tid.x)\(}}
@plain_kernel_environment = constant %env { %config { i8 1, i8 1, i8 1, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }
@reserving_kernel_environment = constant %env { %config { i8 1, i8 1, i8 1, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }

define weak ptx_kernel void @plain(ptr %launch) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @plain_kernel_environment, ptr %launch)
  %main = icmp eq i32 %role, -1
  br i1 %main, label %body, label %exit
body:
  call void @__kmpc_parallel_51(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @work, ptr @work_wrapper, ptr null, i64 0)
  call void @__kmpc_target_deinit()
  br label %exit
exit:
  ret void
}
define weak ptx_kernel void @reserving(ptr %launch) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @reserving_kernel_environment, ptr %launch)
  %main = icmp eq i32 %role, -1
  br i1 %main, label %body, label %exit
body:
  %offset = call i32 @arena_take(i32 64)
  call void @__kmpc_parallel_51(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @work, ptr @work_wrapper, ptr null, i64 0)
  call void @__kmpc_target_deinit()
  br label %exit
exit:
  ret void
}
define internal i32 @arena_take(i32 %bytes) {
  %old = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr @cursor, i32 %bytes)
  ret i32 %old
}
define weak i32 @__kmpc_target_init(ptr %environment, ptr %launch) {
  ret i32 0
}
declare void @work(ptr, ptr)
declare void @work_wrapper(i16, i32)
declare i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr nocapture, i32) nocallback nounwind memory(argmem: readwrite)
declare void @__kmpc_target_deinit()
declare void @__kmpc_parallel_51(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64)

!llvm.module.flags = !{!0, !1}
!nvvm.annotations = !{!2, !3}
!0 = !{i32 7, !"openmp", i32 51}
!1 = !{i32 7, !"openmp-device", i32 51}
!2 = !{ptr @plain, !"kernel", i32 1}
!3 = !{ptr @reserving, !"kernel", i32 1}
