; mode=sample checks the bell at the entry and at each path end, and mode=count never does.
; A loop without calls finds the bell once.
;
; RUN: %opt -passes='pathprof<mode=sample>' -S %s | FileCheck %s
; RUN: %opt -passes='pathprof<mode=count>' -S %s | FileCheck %s --check-prefix=COUNT

; COUNT-NOT: pathprof_sample

; CHECK: @__pathprof_sample_flag = weak hidden thread_local({{.*}}) global ptr @__pathprof_sample_first_flag,{{.*}} comdat

; CHECK-LABEL: define void @straight(
; CHECK: load volatile ptr, ptr @__pathprof_sample_flag
; CHECK-NEXT: asm sideeffect "cmpq $0, %rsp{{.*}}, i64 -1, i64 0)
; CHECK: call void @work()
; CHECK: load volatile ptr, ptr @__pathprof_sample_flag
; CHECK-NEXT: asm sideeffect "cmpq $0, %rsp{{.*}}, i64 0, i64 0)
; CHECK: ret void
define void @straight() {
  call void @work()
  ret void
}

; CHECK-LABEL: define void @spin(
; CHECK: load volatile ptr, ptr @__pathprof_sample_flag
; CHECK: [[BELL:%.*]] = load volatile ptr, ptr @__pathprof_sample_flag
; CHECK-NOT: @__pathprof_sample_flag
; CHECK: load volatile i1
; CHECK-NOT: @__pathprof_sample_flag
; CHECK: asm sideeffect "cmpq $0, %rsp{{.*}} [[BELL]], ptr @__pathprof_visit, i64 1,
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
