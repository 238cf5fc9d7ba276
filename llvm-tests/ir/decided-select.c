// `&&` in a loop's test leaves no select on the path register inside the loop.
// RUN: PATHPROF_OPTIONS=at=source %cc -O2 -fno-discard-value-names -S -emit-llvm %s -o - | FileCheck %s

void work(unsigned);

// CHECK: {{^}}do.body:
// CHECK-NOT: select i1 {{.*}}, i64
// CHECK: {{^}}do.end:
void f(unsigned *next, unsigned at, unsigned limit, unsigned left) {
  do
    if (at & 1) work(at);
  while ((at = next[at]) > limit && --left != 0);
}
