; The count comes before a tail call, also where the return block is shared.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s
; RUN: %opt -passes='pathprof<at=source>,verify' -S %s | FileCheck %s

declare i32 @next(i32)

; CHECK-LABEL: define i32 @shared_return
; CHECK: recurse:
; CHECK: incq
; CHECK-NEXT: tail call i32 @next
; CHECK-NEXT: br label %[[RETURN:[a-z0-9]+]]
; CHECK: {{^}}[[RETURN]]:
; CHECK-NEXT: phi i32
; CHECK-NEXT: ret i32
define i32 @shared_return(i1 %a) {
entry:
  br i1 %a, label %recurse, label %done
recurse:
  %value = tail call i32 @next(i32 1)
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %value, %recurse ]
  ret i32 %result
}

; Its result is not returned, so the path goes on after it.
; CHECK-LABEL: define i32 @only_marked
; CHECK: tail call i32 @next
; CHECK: incq
define i32 @only_marked() {
  %value = tail call i32 @next(i32 1)
  ret i32 0
}
