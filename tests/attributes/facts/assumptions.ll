;; assumptions = a, b | assumptions call = a, b, c
define void @one() "llvm.assume"="a,b" { call void @shared() "llvm.assume"="c"  call void @visible()  ret void }
define void @two() "llvm.assume"="b,c" { call void @shared()  ret void }
;; assumptions = b, c
define internal void @shared() { call void @below()  ret void }
;; assumptions = b, c, own
define internal void @below() "llvm.assume"="own" { call void @below()  ret void }
;; assumptions = none
define void @visible() { ret void }
