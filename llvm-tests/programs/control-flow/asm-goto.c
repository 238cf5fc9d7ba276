// `asm goto` with an output, a label that is also fallen into, and a label that makes a loop.
//
// EACH: %HOW = -O0 | -O2 | -O2 at=source
// ORACLE: %HOW
// CALLS: halve = 100
// ENDS: halve return = 100
#include <stdio.h>

// With LLVM 19 and a register output, the oracle's uninstrumented build prints the wrong sum.
#if __clang_major__ > 19
#define OUTPUT "+r"
#else
#define OUTPUT "+m"
#endif

__attribute__((noinline)) int halve(unsigned value) {
  int steps = 0;
again:
  steps++;
  asm goto("shrl %0; jz %l[done]; jc %l[again]" : OUTPUT(value) : : "cc" : done, again);
  steps += value;
done:
  return steps;
}

int main(void) {
  int sum = 0;
  for (unsigned i = 0; i < 100; i++)
    sum += halve(i);
  printf("%d\n", sum);
}
