// The pass's options, and its errors.
// RUN: clang -O0 -g -S -emit-llvm %s -o %t.ll
// RUN: pass() { %opt -passes="pathprof<$1>" -S %t.ll; }; \
// RUN:   pass 'include=src:ir/*.c;exclude=fun:left_*;save-ir=%t.ir' | FileCheck %s; \
// RUN:   cat %t.ir/options.c.*.ll | FileCheck %s --check-prefix=SAVED --implicit-check-not=pathprof_; \
// RUN:   if pass colour=red 2> %t.err; then exit 1; fi; FileCheck %s --check-prefix=UNKNOWN < %t.err
// RUN: not %cc --target=aarch64-linux-gnu -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=TARGET

// CHECK-LABEL: define {{.*}} @kept
// CHECK: incq
// SAVED: define {{.*}} @kept
void kept(void) {}

// CHECK-LABEL: define {{.*}} @left_out
// CHECK-NOT: incq
// CHECK: ret void
void left_out(void) {}

// UNKNOWN: unknown option "colour"; the options are at, mode, include, exclude, filter-file, save-ir
// TARGET: options.c": pathprof profiles programs for x86-64 Linux with glibc, and not for aarch64
