; A loop with several paths counts each turn at the top of the next, so its back edge stays one branch.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

declare i1 @test()
declare void @work()

; CHECK: {{^}}loop:
; CHECK-NEXT: phi i64
; CHECK: incq
; CHECK-NEXT: %odd = call i1 @test()
; CHECK: {{^}}latch:
; CHECK-NOT: incq
; CHECK: br i1 %more, label %loop, label %done
define void @f() {
entry:
  br label %loop
loop:
  %odd = call i1 @test()
  br i1 %odd, label %then, label %latch
then:
  call void @work()
  br label %latch
latch:
  %more = call i1 @test()
  br i1 %more, label %loop, label %done
done:
  call void @work()
  ret void
}
