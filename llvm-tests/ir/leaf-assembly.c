// A small function gains four instructions and no frame. The add is one instruction at every -O.
// RUN: %cc -O2 -S %s -o - | grep -v '#\|\.cfi' | FileCheck %s
// RUN: %cc -O0 -S %s -o - | FileCheck %s --check-prefix=O0

// CHECK: cmpb $0, %fs:__pathprof_attachment@TPOFF+8
// CHECK-NEXT: je
// CHECK-NOT: push
// CHECK: movq %fs:__pathprof_attachment@TPOFF, [[SLAB:%r[a-z0-9]+]]
// CHECK-NOT: push
// CHECK: incq ([[SLAB]])
// CHECK-NOT: pop
// CHECK: retq
// O0: incq (%r
int next(int x) { return x + 1; }
