; One of each construct that LLVM 22 reads.
source_filename = "every\22thing.c"
target datalayout = "e-m:e-p270(near):32:32-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, %"in ner" }
%"in ner" = type <{ i8, [2x i16] }>
%0 = type opaque
%word = type i64

$group = comdat any
$"odd name" = comdat largest

@0 = private unnamed_addr constant [4 x i8] c"a\\\FF\00", align 1
@group = linkonce_odr hidden thread_local(initialexec) global %pair { i32 -1, %"in ner" <{ i8 255, [2 x i16] [i16 1, i16 u0xFFFF] }> }, section "s", comdat, align 8, !note !0
@outside = extern_weak dllimport addrspace(1) externally_initialized global %0, code_model "small", no_sanitize_address #1
@floats = global { half, bfloat, float, float, double, x86_fp80, fp128, ppc_fp128 } { half 1.5, bfloat 0xR3F80, float 0x7FF4000000000000, float 0x36A0000000000000, double -1.0e-3, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000014000000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }, comdat($"odd name"), partition "p"
@wide = global i200 -803469022129495137770981046170581301261101496891396417650688
@difference = global %word sub nsw (i64 ptrtoint (ptr @group to i64), i64 ptrtoaddr (ptr @wide to i64))
@table = constant [6 x ptr] [ptr blockaddress(@flow, %2), ptr dso_local_equivalent @flow, ptr no_cfi @flow, ptr ptrauth (ptr @wide, i32 1, i64 7), ptr getelementptr inbounds nuw inrange(-8, 8) (i8, ptr @table, i64 8), ptr addrspacecast (ptr addrspace(1) @outside to ptr)]
@lanes = addrspace("near") global <2 x i32> splat (i32 3)
@empty = global { {}, [0 x i8] } { {} {}, [0 x i8] [] }
@second = weak alias i8, getelementptr (i8, ptr @wide, i64 1)
@chosen = ifunc void (), ptr @resolver

declare !note !{ptr @wide} cc 10 void @convention() addrspace(2)
declare noalias align 16 ptr @allocate(i64 allocalign, i64) allockind("alloc,zeroed") allocsize(1) "alloc-family"="mine"
declare range(i8 -2, 5) i8 @attributes(ptr byval(%pair) align(4), ptr captures(address_is_null, ret: address, provenance) initializes((0, 4), (8, 12)), float nofpclass(nan pinf) "key"="value") #0
declare i32 @personality(...)
declare void @effect() memory(read, argmem: readwrite, errnomem: write, target_mem1: none)
declare void @old() argmemonly readonly
declare target("spirv.Image", float, 1) @target_type(<vscale x 2 x i1>)

define ptr @resolver() section "text" align 16 gc "shadow-stack" prefix i32 1 prologue i8 144 { ret ptr null }

define void @forward(ptr %f, ...) {
  musttail call void (ptr, ...) %f(ptr %f, ...)
  ret void
}

define float @compute(i32 %a, float %x, ptr %p, <2 x i32> %v) {
  %slot = alloca inalloca %pair, i32 %a, align 8
  %sum = add nuw nsw i32 %a, 1   %bits = or disjoint i32 %sum, 8
  %half = ashr exact i32 /* in between */ %bits,
      1
  %small = trunc nuw i32 %half to i8
  %less = icmp samesign ult i8 %small, 3
  %negated = fneg nnan ninf float %x
  %same = fcmp fast oeq float %negated, 0.0
  %picked = select nsz i1 %less, float %x, float undef
  %field = getelementptr nusw %pair, ptr %slot, i64 0, i32 1, i32 1
  %many = getelementptr i8, ptr %p, <2 x i32> %v
  %seen = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !note !0
  store atomic i32 %seen, ptr %field release, align 4
  %swap = cmpxchg weak volatile ptr %p, i32 0, i32 %a acq_rel monotonic, align 4
  atomicrmw volatile uinc_wrap ptr %p, i32 1 syncscope("singlethread") seq_cst
  fence syncscope("agent") release
  %old = extractvalue { i32, i1 } %swap, 0, !note !0
  %both = insertvalue %pair poison, i16 2, 1, 1, 0
  %lane = extractelement <2 x i32> %v, i32 %old
  %more = insertelement <2 x i32> %v, i32 %lane, i64 1
  %mixed = shufflevector <2 x i32> %v, <2 x i32> %more, <3 x i32> <i32 0, i32 poison, i32 3>
  %firm = freeze <3 x i32> %mixed
  %next = va_arg ptr %p, double
  %larger = tail call i32 @llvm.umax.i32(i32 %a, i32 %lane)
  call cc 10 addrspace(2) void @convention() nounwind [ "deopt"(i32 %larger), "empty"() ]
  ret float %picked
  uselistorder i32 %lane, { 1, 0 }
}

define i32 @flow(i32 %0, ptr %"a b") personality ptr @personality {
  switch i32 %0, label %2 [ i32 0, label %"the end" i32 1, label %"the end" ]
2:
  %3 = phi i32 [ 0, %1 ], [ %4, %2 ]
  %4 = add i32 %3, 1
  indirectbr ptr %"a b", [label %2, label %jump]
jump:
  callbr void asm sideeffect inteldialect "", "!i"() to label %try [label %"the end"]
try:
  invoke void asm unwind "", ""() to label %"the end" unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @wide]
  resume { ptr, i32 } %caught
"the end":
  ret i32 0
  unreachable
}

define void @funclets() personality ptr @personality {
  invoke void @effect() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %clean
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  call void @effect() [ "funclet"(token %catch) ]
  catchret from %catch to label %done
clean:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}

attributes #0 = { nounwind alignstack=16 uwtable(sync) vscale_range(1,4) "plain" }
attributes #1 = { "bss-section"="b" }

!named\20list = !{!0, !1, !DIExpression(DW_OP_plus_uconst, 4)}

!0 = !{!"text\0A", i32 1, null, !{}, ptr @flow}
!1 = distinct !{!1, !2, !3}
!2 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!0, null})
!3 = !DIDerivedType(tag: DW_TAG_member, name: "m", baseType: null, flags: DIFlagPublic | DIFlagStaticMember, extraData: i32 7)
