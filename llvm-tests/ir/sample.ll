; mode=sample polls the sample flag at the entry and at each path end, and mode=count never does.
; A loop without calls finds the flag once.
;
; RUN: %opt -passes='pathprof<mode=sample>' -S %s | FileCheck %s
; RUN: %opt -passes='pathprof<mode=count>' -S %s | FileCheck %s --check-prefix=COUNT

; COUNT-NOT: pathprof_sample

; CHECK-LABEL: define void @straight(
; CHECK: __pathprof_sample_word
; CHECK-NEXT: asm sideeffect "cmpq %fs:56($0), %rsp{{.*}}, i64 -1, i64 0)
; CHECK: call void @work()
; CHECK: __pathprof_sample_word
; CHECK-NEXT: asm sideeffect "cmpq %fs:56($0), %rsp{{.*}}, i64 0, i64 0)
; CHECK: ret void
define void @straight() {
  call void @work()
  ret void
}

; CHECK-LABEL: define void @spin(
; CHECK: __pathprof_sample_word
; CHECK: [[WORD:%.*]] = call i64 {{.*}}__pathprof_sample_word
; CHECK-NOT: __pathprof_sample_word
; CHECK: load volatile i1
; CHECK-NOT: __pathprof_sample_word
; CHECK: asm sideeffect "cmpq %fs:56($0), %rsp{{.*}} [[WORD]], ptr @__pathprof_poll, i64 1,
define void @spin(ptr %flag) optsize {
entry:
  br label %loop
loop:
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @work()
