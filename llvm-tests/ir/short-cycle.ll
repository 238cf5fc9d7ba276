; The way round an outer loop that skips its inner one becomes a loop that adds to a fixed word.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

declare i1 @more()

; CHECK: {{^}}scan:
; CHECK-NEXT: %i = phi
; CHECK-NEXT: %at = getelementptr
; CHECK: {{^}}next.copy:
; CHECK: %[[WORD:[0-9]+]] = getelementptr i64, ptr %{{[0-9]+}}, i64 {{[0-9]+}}
; CHECK-NEXT: "incq $0", {{.*}} %[[WORD]],
; CHECK-NEXT: br label %scan{{$}}
define void @f(ptr %p, i64 %n) {
entry:
  br label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %after, %next ]
  %at = getelementptr i8, ptr %p, i64 %i
  %wanted = load i1, ptr %at
  br i1 %wanted, label %inner, label %next
inner:
  %again = call i1 @more()
  br i1 %again, label %inner, label %next
next:
  %after = add i64 %i, 1
  %go.on = icmp ne i64 %after, %n
  br i1 %go.on, label %scan, label %done
done:
  ret void
}
