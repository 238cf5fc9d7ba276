; Only a function that can be entered from outside checks for a new thread.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s

@pointer = global ptr @escapes

; CHECK: @__pathprof_attachment = internal thread_local(initialexec) global

; CHECK-LABEL: define void @outside
; CHECK: load i8, ptr getelementptr (i8, ptr @__pathprof_attachment, i64 8)
; CHECK: asm sideeffect {{.*}}@__pathprof_add_libpathprof_rt_a_to_the_link_v1
define void @outside() {
  call void @inside()
  call void @escapes()
  ret void
}

; CHECK-LABEL: define internal void @inside
; CHECK-NEXT: load ptr, ptr @__pathprof_attachment
; CHECK-NEXT: getelementptr
; CHECK-NEXT: incq
; CHECK-NEXT: ret void
define internal void @inside() {
  ret void
}

; CHECK-LABEL: define internal void @escapes
; CHECK: @__pathprof_add_libpathprof_rt_a_to_the_link_v1
define internal void @escapes() {
  ret void
}
