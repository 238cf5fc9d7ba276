; Some intrinsics must stay in the entry block, and one must stay just before its return.
; EACH: %MODE = count | sample | trace
; RUN: %opt -passes='pathprof<mode=%MODE>,verify' -S %s | FileCheck %s

define void @escapes() {
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}

define void @converges() convergent {
  %token = call token @llvm.experimental.convergence.entry()
  ret void
}

; CHECK: call i32 (...) @llvm.experimental.deoptimize
; CHECK-NEXT: ret i32
define i32 @deoptimizes() {
  %result = call i32 (...) @llvm.experimental.deoptimize.i32() ["deopt"()]
  ret i32 %result
}

declare void @llvm.localescape(...)
declare token @llvm.experimental.convergence.entry()
declare i32 @llvm.experimental.deoptimize.i32(...)
