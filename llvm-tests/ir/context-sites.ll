; With context=on a function finds its node on entry and names each call's slot. It puts the site
; back only if its caller may not set it again, and never after a tail call.
; RUN: %opt -passes='pathprof<context=on>,verify' -S %s | FileCheck %s
; RUN: not %opt -passes='pathprof<context=on;mode=trace>' %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=REFUSED

; REFUSED: context=on cannot be used with mode=trace

; CHECK-LABEL: define void @outside
; CHECK-NEXT: [[SITE:%[0-9]+]] = call i64 asm sideeffect "movq %fs:0x40, $0"
; CHECK-NEXT: callq __pathprof_context_enter
; CHECK: "leaq -8($0), %r11\0Amovq %r11, %fs:0x40"
; CHECK-NEXT: call void @inside
; CHECK: "leaq -16($0), %r11\0Amovq %r11, %fs:0x40"
; CHECK-NEXT: call void @work
; CHECK: incq
; CHECK-NEXT: "movq $0, %fs:0x40", "r"(i64 [[SITE]])
; CHECK-NEXT: ret void
define void @outside() {
  call void @inside()
  call void @work()
  ret void
}

; CHECK-LABEL: define internal void @inside
; CHECK-NEXT: callq __pathprof_context_enter
; CHECK: incq
; CHECK-NEXT: ret void
define internal void @inside() {
  call void @work()
  ret void
}

; CHECK-LABEL: define void @jumps
; CHECK: incq
; CHECK-NEXT: "movabsq {{.*}}, %fs:0x40"
; CHECK-NEXT: tail call void @work
; CHECK-NEXT: ret void
define void @jumps() {
  tail call void @work()
  ret void
}

declare void @work()
