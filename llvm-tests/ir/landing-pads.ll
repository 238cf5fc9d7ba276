; Invokes that share a landing pad get one each, so that a call that returns pays nothing for it.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

declare void @may_throw()
declare i32 @personality(...)

; CHECK-LABEL: define void @f
; CHECK-COUNT-2: landingpad
; CHECK: {{^}}pad:
; CHECK-DAG: phi i64 [ {{[01]}}, %{{[0-9]+}} ], [ {{[01]}}, %{{[0-9]+}} ]
; CHECK-DAG: phi { ptr, i32 }
; CHECK: incq
; CHECK-NEXT: resume
define void @f() personality ptr @personality {
entry:
  invoke void @may_throw() to label %second unwind label %pad
second:
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}
