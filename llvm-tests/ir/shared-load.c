// Counts with no call between them load the slab's address once. After a call it is loaded again.
// RUN: PATHPROF_OPTIONS=at=source %cc -O2 -S -emit-llvm %s -o - | FileCheck %s

static int first(int *v) { return v[0]; }
static int second(int *v) { return v[1]; }
void work(int);

// CHECK: load ptr, ptr @__pathprof_attachment
// CHECK-NOT: load ptr, ptr @__pathprof_attachment
// CHECK: call void @work
// CHECK: load ptr, ptr @__pathprof_attachment
void f(int *v) {
  work(first(v) + second(v));
  *v = 0;
}
