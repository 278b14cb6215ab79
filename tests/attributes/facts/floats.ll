declare float @llvm.fabs.f32(float)
declare float @llvm.sqrt.f32(float)
declare float @llvm.copysign.f32(float, float)
declare float @llvm.canonicalize.f32(float)
declare void @llvm.assume(i1)
declare void @unknown()
declare void @needs_a_number(float noundef nofpclass(nan))
declare void @poisons_a_nan(float nofpclass(nan))

;; nofpclass result = ninf nnorm nsub nzero
define float @absolute(float %x) { %r = call float @llvm.fabs.f32(float %x)  ret float %r }
;; nofpclass result = ninf nnorm nsub
define float @absolute_but_for_zero(float %x) { %r = call nsz float @llvm.fabs.f32(float %x)  ret float %r }
;; nofpclass result = sub ninf nnorm
define float @root(float %x) { %r = call float @llvm.sqrt.f32(float %x)  ret float %r }
;; nofpclass %unsigned = nan inf sub nnorm nzero | nofpclass %signed = nan inf sub nzero | nofpclass %short = nan sub ninf nnorm nzero
define void @from_integers(i32 %n) { %unsigned = uitofp i32 %n to float  %signed = sitofp i32 %n to float  %short = uitofp i32 %n to half  ret void }
;; nofpclass %flagged = nan | nofpclass %frozen = nothing
define void @poison(float %x, float %y) { %flagged = fadd nnan float %x, %y  %frozen = freeze float %flagged  ret void }

; Arithmetic may leave a signalling NaN as it is, and gives a NaN either sign.
;; nofpclass %product = nothing | nofpclass %quiet = snan | nofpclass %signed = nan inf zero sub
define void @nans(float %x, float nofpclass(inf zero sub norm) %nan) {
  %product = fmul float %x, 1.0
  %quiet = call float @llvm.canonicalize.f32(float %x)
  %positive = call float @llvm.fabs.f32(float %nan)
  %sum = fadd float %positive, 1.0
  %signed = call float @llvm.copysign.f32(float 1.0, float %sum)
  ret void
}
; Each use of undef may see another number.
;; nofpclass %square = ninf nnorm nsub nzero | nofpclass %maybe = nothing
define void @squares(float noundef %x, float %y) { %square = fmul float %x, %x  %maybe = fmul float %y, %y  ret void }
;; nofpclass %exact = nzero | nofpclass %inexact = nothing | nofpclass %fused = nothing
define void @fast_math(float %x) { %exact = fadd float %x, 0.0  %inexact = fadd reassoc float %x, 0.0  %fused = fadd contract float %x, 0.0  ret void }
; The product that overflowed may still give a finite sum if the two are fused.
;; nofpclass %apart = nan zero sub norm ninf | nofpclass %fused = nan ninf
define void @fusing(float nofpclass(nan zero sub norm ninf) %product) { %apart = fadd float %product, -1.0  %fused = fadd contract float %product, -1.0  ret void }

;; nofpclass result = nan zero ninf nnorm nsub
define float @guarded(float %x) {
  %c = fcmp ogt float %x, 0.0  br i1 %c, label %yes, label %no
yes: ret float %x
no: ret float 1.0
}
;; nofpclass result = nan inf sub norm
define float @is_zero(float %x) { %c = fcmp oeq float %x, 0.0  call void @llvm.assume(i1 %c)  ret float %x }
;; nofpclass result = nan inf norm
define float @compares_as_zero(float %x) "denormal-fp-math"="preserve-sign" { %c = fcmp oeq float %x, 0.0  call void @llvm.assume(i1 %c)  ret float %x }
;; nofpclass result = nothing
define float @flushed_to_negative_zero(float %x) "denormal-fp-math"="preserve-sign" { %r = fadd float %x, 0.0  ret float %r }
;; nofpclass %chosen = nan | nofpclass %unsure = nothing
define void @selects(float noundef %x, float %y) {
  %c = fcmp ord float %x, 0.0  %chosen = select i1 %c, float %x, float 0.0
  %d = fcmp ord float %y, 0.0  %unsure = select i1 %d, float %y, float 0.0
  ret void
}
;; nofpclass %sure = nan | nofpclass %poisoned = nothing | nofpclass %late = nothing
define void @demands(float %sure, float %poisoned, float %late) {
  call void @poisons_a_nan(float %poisoned) nounwind willreturn
  call void @needs_a_number(float %sure)
  call void @needs_a_number(float %late)
  ret void
}

;; nofpclass %x = nan inf sub nnorm nzero
define internal float @called(float %x) { ret float %x }
;; nofpclass %x = nan inf sub norm
define internal float @called_with_either_zero(float %x) { ret float %x }
;; nofpclass %x = nothing
define internal float @called_with_undef(float %x) { ret float %x }
;; nofpclass %one = nan inf zero sub nnorm
define void @caller() {
  %one = call float @called(float 1.0)  %zero = call float @called(float 0.0)
  %either = call nsz float @called_with_either_zero(float 0.0)
  %any = call float @called_with_undef(float undef)
  ret void
}
;; nofpclass %first = nan inf zero sub nnorm | nofpclass %second = nothing | nofpclass %bits = nan inf nnorm nsub nzero
define void @lanes(<2 x float> %v, i32 %n) {
  %w = insertelement <2 x float> %v, float 1.0, i32 0
  %first = extractelement <2 x float> %w, i32 0  %second = extractelement <2 x float> %w, i32 1
  %low = lshr i32 %n, 2  %bits = bitcast i32 %low to float
  ret void
}

;; potential_constants %zeros = {true} | potential_constants %less = {true} | potential_constants %nan = {false}
;; potential_constants %flushed = anything | potential_constants %undefined = anything | potential_constants %wide = anything
define void @folded(i1 %c) "denormal-fp-math"="dynamic" {
  %zeros = fcmp oeq float 0.0, -0.0
  %either = select i1 %c, double 1.0, double 2.0  %less = fcmp ult double %either, 3.0
  %nan = fcmp oeq float 0x7FF8000000000000, 0x7FF8000000000000
  %flushed = fcmp oeq float 0x36A0000000000000, 0.0
  %undefined = fcmp oeq float undef, 0.0
  %wide = fcmp oeq fp128 0xL00000000000000013FFF000000000000, 0xL00000000000000003FFF000000000000
  ret void
}

;; denormal_mode = preserve-sign,preserve-sign
define internal void @inherits() "denormal-fp-math"="dynamic" { ret void }
;; denormal_mode = dynamic,preserve-sign
define internal void @callers_differ() "denormal-fp-math"="dynamic" { ret void }
;; denormal_mode = dynamic,dynamic
define void @visible() "denormal-fp-math"="dynamic" { ret void }
;; denormal_mode = dynamic,dynamic
define internal void @may_set_the_mode() "denormal-fp-math"="dynamic" { call void @unknown()  ret void }
define void @flushes() "denormal-fp-math"="preserve-sign" {
  call void @inherits()  call void @callers_differ()  call void @visible()  call void @may_set_the_mode()
  ret void
}
define void @flushes_inputs() "denormal-fp-math"="ieee,preserve-sign" { call void @callers_differ()  ret void }
