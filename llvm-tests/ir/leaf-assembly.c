// A small function gains four instructions and no frame. The add is one instruction at every -O.
// RUN: %cc -O2 -c %s -o %t.o && llvm-objdump -d --no-show-raw-insn %t.o | FileCheck %s
// RUN: %cc -O0 -S %s -o - | FileCheck %s --check-prefix=O0

// CHECK: leaq (%rip), [[SLAB:%r[a-z0-9]+]]
// CHECK-NEXT: addq %fs:0x0, [[SLAB]]
// CHECK-NEXT: jp
// CHECK-NOT: push
// CHECK: incq ([[SLAB]])
// CHECK-NOT: pop
// CHECK: retq
// O0: incq (%r
int next(int x) { return x + 1; }
