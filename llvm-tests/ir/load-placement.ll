; A loop that seldom calls loads the slab's address after the call, and not on every iteration.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

; CHECK-LABEL: define void @f
; CHECK: __pathprof_thread_word
; CHECK: loop:
; CHECK-NOT: __pathprof_thread_word
; CHECK: call void @work()
; CHECK-NOT: br
; CHECK: __pathprof_thread_word
; CHECK-NOT: __pathprof_thread_word
define void @f(ptr %flag) optsize {
entry:
  br label %loop
loop:
  %rare = load volatile i1, ptr %flag
  br i1 %rare, label %slow, label %next, !prof !0
slow:
  call void @work()
  br label %next
next:
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @work()

!0 = !{!"branch_weights", i32 1, i32 100}
