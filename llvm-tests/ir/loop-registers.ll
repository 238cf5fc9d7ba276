; A short counted loop with two paths counts one of them in a register, and the other by subtraction.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

; CHECK: {{^}}loop:
; CHECK-NEXT: %[[BEFORE:[0-9]+]] = phi i64 [ 0,
; CHECK-NOT: asm
; CHECK: add i64 %[[BEFORE]], 1
; CHECK-NOT: asm
; CHECK: br i1 %more, label %loop,
; CHECK-COUNT-2: asm sideeffect "addq $1, $0"
define void @clear_odd(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %p, i64 %i
  %odd = load i1, ptr %at
  br i1 %odd, label %clear, label %latch
clear:
  store i8 0, ptr %at
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
