; A loop that unreachable code jumps into is not peeled, since the copy would lack that predecessor.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s --implicit-check-not=.copy

declare i1 @test()

; CHECK: incq
define void @f() {
entry:
  br label %loop
loop:
  %first = call i1 @test()
  br label %latch
dead:
  br label %latch
latch:
  %more = phi i1 [ %first, %loop ], [ poison, %dead ]
  br i1 %more, label %loop, label %done
done:
  ret void
}
