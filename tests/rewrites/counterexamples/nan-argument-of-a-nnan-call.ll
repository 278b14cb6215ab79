@seen1 = global i32 0, align 8

declare float @llvm.minnum.f32(float, float)

define float @helper2() {
  %f = call nnan float @llvm.minnum.f32(float 0xB810000000000000, float 0xFFF8000000000000)
  ret float %f
}

define void @helper1() {
  %f = call float @helper2()
  %c = fcmp ule float %f, 0.000000e+00
  %v = zext i1 %c to i32
  store i32 %v, ptr @seen1, align 8
  ret void
}
