; A path that is decided is counted on the way into the return block, with no register at all.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

declare void @work()

; CHECK-LABEL: define i32 @choose
; CHECK: left:
; CHECK: call void @work()
; CHECK: getelementptr i64, ptr %{{[0-9]+}}, i64 {{[01]}}
; CHECK-NEXT: "incq $0"
; CHECK: right:
; CHECK: getelementptr i64, ptr %{{[0-9]+}}, i64 {{[01]}}
; CHECK-NEXT: "incq $0"
; CHECK: done:
; CHECK-NEXT: %result = phi i32
; CHECK-NEXT: ret i32 %result
define i32 @choose(i1 %a) {
entry:
  br i1 %a, label %left, label %right
left:
  call void @work()
  br label %done
right:
  br label %done
done:
  %result = phi i32 [ 1, %left ], [ 2, %right ]
  ret i32 %result
}

; A store can fault, and then the path has not finished.
; CHECK-LABEL: define void @may_fault
; CHECK-NOT: incq
; CHECK: store i32 0, ptr %p
; CHECK: incq
define void @may_fault(i1 %a, ptr %p) {
entry:
  br i1 %a, label %left, label %done
left:
  call void @work()
  br label %done
done:
  store i32 0, ptr %p
  ret void
}
