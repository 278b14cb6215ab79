; The second barrier of @rotate is last before the kernel's end, but it also keeps the next round's
; store from racing with this round's load, so both stay. The one in @publish orders nothing.
target triple = "nvptx64-nvidia-cuda"

@ring = addrspace(3) global [32 x i32] undef, align 4

declare void @team_barrier() convergent nocallback nounwind "llvm.assume"="ompx_aligned_barrier"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x() nounwind willreturn memory(none)

; CHECK-LABEL: define {{.*}}@rotate(
; CHECK: store i32 {{.*}}addrspace(3)
; CHECK: call void @team_barrier()
; CHECK: load i32, ptr addrspace(3)
; CHECK: call void @team_barrier()
define ptx_kernel void @rotate(ptr %out, i32 %rounds) "kernel" {
entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %peer = xor i32 %lane, 1
  %mine = getelementptr i32, ptr addrspace(3) @ring, i32 %lane
  %theirs = getelementptr i32, ptr addrspace(3) @ring, i32 %peer
  %result = getelementptr i32, ptr %out, i32 %lane
  br label %round
round:
  %done = phi i32 [ 0, %entry ], [ %next, %round ]
  %token = phi i32 [ %lane, %entry ], [ %received, %round ]
  store i32 %token, ptr addrspace(3) %mine, align 4
  call void @team_barrier()
  %received = load i32, ptr addrspace(3) %theirs, align 4
  store i32 %received, ptr %result, align 4
  call void @team_barrier()
  %next = add i32 %done, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %round, label %exit
exit:
  ret void
}

; CHECK-LABEL: define {{.*}}@publish(
; CHECK-NOT: @team_barrier
; CHECK: ret void
define ptx_kernel void @publish(ptr %flag) "kernel" {
  store atomic i32 1, ptr %flag monotonic, align 4
  call void @team_barrier()
  ret void
}

!llvm.module.flags = !{!0, !1}
!nvvm.annotations = !{!2, !3}
!0 = !{i32 7, !"openmp", i32 51}
!1 = !{i32 7, !"openmp-device", i32 51}
!2 = !{ptr @rotate, !"kernel", i32 1}
!3 = !{ptr @publish, !"kernel", i32 1}
