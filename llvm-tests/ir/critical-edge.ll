; An update on a critical edge adds no block to the IR, and still runs only on that edge.
; RUN: %opt -passes=pathprof,verify -S %s -o %t.ll && FileCheck %s < %t.ll
; RUN: llc -O2 %t.ll -o - | FileCheck %s --check-prefix=ASM

declare void @work()

; CHECK: {{^}}middle:
; CHECK: [[ADDED:%[0-9]+]] = add i64
; CHECK-NEXT: br i1 %b, label %again, label %done
; CHECK: {{^}}done:
; CHECK-NEXT: phi i64 {{.*}}[ [[ADDED]], %middle ]

; ASM: %middle
; ASM-NOT: {{add|lea|or}}q
; ASM: {{je|jne}}
; ASM: {{add|or}}q ${{-?}}2,
define void @f(i1 %a, i1 %b) {
entry:
  br i1 %a, label %then, label %middle
then:
  call void @work()
  br label %middle
middle:
  br i1 %b, label %again, label %done, !prof !0
again:
  call void @work()
  br label %done
done:
  call void @work()
  ret void
}

!0 = !{!"branch_weights", i32 100, i32 1}
