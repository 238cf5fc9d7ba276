; The register is in SSA form, and only the cold side of a branch adds to it.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

declare void @work()

; CHECK-LABEL: define void @two_ifs
; CHECK-NOT: alloca
; CHECK: middle:
; CHECK-NEXT: [[SO_FAR:%[0-9]+]] = phi i64
; CHECK-NOT: add i64
; CHECK: cold:
; CHECK: [[ADDED:%[0-9]+]] = add i64 [[SO_FAR]], {{-?}}2
; CHECK: hot:
; CHECK-NOT: add i64
; CHECK: done:
; CHECK-NEXT: phi i64 [ [[SO_FAR]], %hot ], [ [[ADDED]], %cold ]
; CHECK: asm sideeffect "incq $0"
; CHECK-NEXT: ret void
define void @two_ifs(i1 %a, i1 %b) {
entry:
  br i1 %a, label %then, label %middle
then:
  call void @work()
  br label %middle
middle:
  br i1 %b, label %cold, label %hot, !prof !0
cold:
  call void @work()
  br label %done
hot:
  call void @work()
  br label %done
done:
  call void @work()
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 99}
