; Code that may end up in a library finds its thread's word by an offset, and always checks it.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s --implicit-check-not=tpoff
; RUN: %opt -passes='pathprof<link=executable>' -S %s | FileCheck %s --check-prefix=PROMISED

; CHECK-LABEL: define void @f
; CHECK: "movq __pathprof_thread_word_offset(%rip), %r11{{.*}}addq %fs:(%r11), $0\0Ajp
; PROMISED: addq %fs:__pathprof_thread_word@tpoff
define void @f() {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
