; Only a function that can be entered from outside checks for a new thread. It does so on entry if
; what it calls relies on that, and otherwise where it loads the slab's address.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s --implicit-check-not=thread_local

@pointer = global ptr @escapes

; CHECK-LABEL: define void @outside
; CHECK-NEXT: asm sideeffect "cmpq $$0, %fs:__pathprof_thread_word@tpoff
; CHECK-NEXT: call void @inside
; CHECK-NEXT: call void @escapes
; CHECK-NEXT: asm sideeffect "leaq {{.*}}@tpoff, $0\0A",
define void @outside() {
  call void @inside()
  call void @escapes()
  ret void
}

; CHECK-LABEL: define internal void @inside
; CHECK-NEXT: asm sideeffect "leaq {{.*}}@tpoff, $0\0A",
; CHECK-NEXT: getelementptr
; CHECK-NEXT: incq
; CHECK-NEXT: ret void
define internal void @inside() {
  ret void
}

; CHECK-LABEL: define internal void @escapes
; CHECK-NEXT: call void @work
; CHECK-NEXT: asm sideeffect "leaq {{.*}}jp {{.*}}callq __pathprof_add_libpathprof_rt_a_to_the_link
define internal void @escapes() {
  call void @work()
  ret void
}

declare void @work()
