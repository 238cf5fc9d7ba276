; Code that may end up in a library shares one thread-local word, unless it is promised otherwise.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s --implicit-check-not=__pathprof_attachment
; RUN: %opt -passes='pathprof<link=executable>' -S %s | FileCheck %s --check-prefix=PROMISED

; CHECK-NOT: thread_local
; CHECK-LABEL: define void @f
; CHECK: load i64, ptr @__pathprof_thread_word_offset
; CHECK: [[DISTANCE:%[0-9]+]] = load i64, ptr addrspace(257)
; CHECK-NEXT: getelementptr i8, ptr @__pathprof_module, i64 [[DISTANCE]]
; PROMISED: @__pathprof_attachment = internal thread_local(localexec) global
define void @f() {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
