; A call-free loop with one path holds no counting code: its turns are added once, on leaving.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

declare void @work()

; CHECK-LABEL: define void @clear
; CHECK: loop.copy:
; CHECK: {{^}}loop:
; CHECK-NOT: asm
; CHECK: br i1 %more
; CHECK: asm sideeffect "addq $1, $0"
define void @clear(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i64 %i
  store i8 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The call may never come back, so each turn is counted as it ends.
; CHECK-LABEL: define void @calls
; CHECK-NOT: "addq
define void @calls(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @work()
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A loop with no exit can only be killed. The slab's address is still loaded just once.
; CHECK-LABEL: define void @forever
; CHECK: {{^}}loop:
; CHECK-NOT: load
; CHECK: incq
; CHECK-NEXT: br label %loop
define void @forever(ptr %p) {
entry:
  br label %loop
loop:
  store volatile i8 0, ptr %p
  br label %loop
}
