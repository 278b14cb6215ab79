; On COFF a comdat needs a symbol of its own name, which may be an alias. Without @group, llc stops
; with "Associative COMDAT symbol 'group' does not exist".
target triple = "x86_64-pc-windows-msvc"

$group = comdat nodeduplicate

; CHECK: {{@group = internal alias|@member = global i32 0$}}
@member = global i32 0, comdat($group)
@group = internal alias i32, ptr @member
