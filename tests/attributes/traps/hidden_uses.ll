; Users of a symbol that no use list shows.
target triple = "x86_64-unknown-linux-gnu"

module asm "call from_module_assembly"

@registered = internal global i32 1, section "registry"
@needed = internal global i32 2
@needs = global i32 0, !implicit.ref !{ptr @needed}
@described = internal global i32 3

;; unused = no | potential_constants %n = anything
define internal void @annotated_kernel(i32 %n) { ret void }
;; unused = no | callers = anything
define internal void @from_module_assembly() { ret void }
;; unused = no
define internal void @from_inline_assembly() { ret void }
;; unused = no
define internal void @listed_callee() { ret void }
;; unused = no | callers = anything
define internal void @hook(ptr %function, ptr %site) { ret void }
;; unused = no
define internal void @probe() { ret void }
;; unused = no | potential_constants %b = anything
define internal i128 @__udivti3(i128 %a, i128 %b) { ret i128 %b }
;; unused = no
define internal i32 @puts(ptr %text) { ret i32 0 }
;; unused = yes
define internal i32 @putsomething(ptr %text) { ret i32 0 }

;; unused @registered = no | unused @needed = no | unused @described = yes
define void @user(ptr %f) "instrument-function-exit"="hook" "probe-stack"="probe" {
  call void @annotated_kernel(i32 1)
  call void asm sideeffect "call from_inline_assembly", ""()
  call void %f(), !callees !{ptr @listed_callee}
  %quotient = call i128 @__udivti3(i128 1, i128 1)
  ret void
}

;; keeps load i32, ptr @registered | drops load i32, ptr @needed
define i32 @reader() {
  %a = load i32, ptr @registered
  %b = load i32, ptr @needed
  %sum = add i32 %a, %b
  ret i32 %sum
}

!nvvm.annotations = !{!0}
!types = !{!1}
!0 = !{ptr @annotated_kernel, !"kernel", i32 1}
!1 = !DITemplateValueParameter(name: "P", value: ptr @described)
