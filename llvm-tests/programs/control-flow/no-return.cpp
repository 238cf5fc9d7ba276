// The path up to a no-return call is counted. The path of the frame outside it never finishes.
//
// EACH: %O = -O0 | -O2
// EACH: %END = exit(3) | abort() | throw(1) | __builtin_trap()
// ORACLE: %O -DEND=%END
// ENDS: inner no-return = 1
// ENDS: inner return = 5
// TOTAL: outer = 5
#include <cstdlib>

static volatile int calls;

__attribute__((noinline)) void inner() {
  if (calls == 5)
    END;
}

__attribute__((noinline)) void outer() {
  inner();
  calls = calls + 1;
}

int main() {
  for (;;)
    outer();
}
