// The label `add` is reached both by `goto *` and by falling through.
//
// EACH: %HOW = -O0 | -O2 | -O2 at=source
// ORACLE: %HOW
// CALLS: interpret = 2
// ENDS: interpret return = 2
#include <stdio.h>

enum { TWICE_THEN_ADD, ADD, REPEAT, HALT };

__attribute__((noinline)) int interpret(const volatile char *code, int value) {
  static void *const labels[] = {&&twice, &&add, &&repeat, &&halt};
  const volatile char *next = code;
  goto *labels[*next++];
twice:
  value *= 2;
add:
  value += 1;
  goto *labels[*next++];
repeat:
  if (value < 100000)
    next = code;
  goto *labels[*next++];
halt:
  return value;
}

int main(void) {
  const char code[] = {ADD, TWICE_THEN_ADD, ADD, ADD, REPEAT, HALT};
  printf("%d %d\n", interpret(code, 0), interpret(code + 5, 7));
}
