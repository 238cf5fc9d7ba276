// Counts with no call between them load the slab's address once. After a call it is loaded again.
// RUN: PATHPROF_OPTIONS=at=source %cc -O2 -S -emit-llvm %s -o - | FileCheck %s

static int first(int *v) { return v[0]; }
static int second(int *v) { return v[1]; }
void work(int);

// CHECK: __pathprof_thread_word
// CHECK-NOT: __pathprof_thread_word
// CHECK: call void @work
// CHECK: __pathprof_thread_word
void f(int *v) {
  work(first(v) + second(v));
  *v = 0;
}
