; Promises that counting makes false are dropped, and functions that opt out are left alone.
; RUN: %opt -passes=pathprof,verify -S %s | FileCheck %s
; RUN: %opt -passes=insert-path-profiling,pathprof -S %s | FileCheck %s

; CHECK-LABEL: define i32 @pure
; CHECK-COUNT-1: incq
; CHECK-NOT: incq
define i32 @pure(i32 %x) memory(none) speculatable {
  ret i32 %x
}

; CHECK-LABEL: define i32 @opts_out
; CHECK-NEXT: call i32 @pure(i32 1){{$}}
; CHECK-NEXT: ret i32
define i32 @opts_out() noprofile {
  %value = call i32 @pure(i32 1) memory(none)
  ret i32 %value
}

; CHECK-NOT: memory(
; CHECK-NOT: speculatable
