// A loop's shortest turn has a word of its own, although the loop's other turns are hashed.
// RUN: %cc -O2 -fno-discard-value-names -S -emit-llvm %s -o - | FileCheck %s

void work(int);
int more(void);

#define IF(n) if (bits >> (n) & 1) work(n);
#define IF8(n) IF(n) IF(n + 1) IF(n + 2) IF(n + 3) IF(n + 4) IF(n + 5) IF(n + 6) IF(n + 7)

// CHECK: {{^}}do.body:
// CHECK: {{^}}do.cond.copy:
// CHECK-NOT: imull
// CHECK: "incq $0"
// CHECK-NEXT: br label %do.body{{$}}
// CHECK: {{^}}do.cond:
// CHECK: imull
void f(unsigned long bits, char *text) {
  IF8(0) IF8(8) IF8(16) IF8(24) IF8(32)
  do
    if (*text == ' ')
      while (more()) work(0);
  while (*++text);
  work(1);
}
