; LangRef, Aliases: if the aliasee may be replaced at link time or run time, no optimization may
; put it in the alias's place. Once another file overrides @hook, a pointer to @default_hook neither
; equals @hook nor runs it. The same holds for @exported in a shared library.

@default_hook = alias i32 (), ptr @hook
@own_copy = internal alias i32 (), ptr @exported

define weak i32 @hook() {
  ret i32 1
}

define i32 @exported() noinline optnone {
  ret i32 2
}

declare i32 @other()

; CHECK-LABEL: define {{.*}}@run_default(
; CHECK-NOT: @hook
; CHECK: {{^}}}
define i32 @run_default(i1 %plain) {
  %target = select i1 %plain, ptr @default_hook, ptr @other
  %result = call i32 %target()
  ret i32 %result
}

; CHECK-LABEL: define {{.*}}@run_own(
; CHECK-NOT: icmp {{.*}}@exported
; CHECK: {{^}}}
define i32 @run_own(i1 %plain) {
  %target = select i1 %plain, ptr @own_copy, ptr @other
  %result = call i32 %target()
  ret i32 %result
}
