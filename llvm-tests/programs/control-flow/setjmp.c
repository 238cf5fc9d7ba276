// After a longjmp, the path register is stale. A new path starts at the setjmp.
//
// EACH: %HOW = -O0 | -O2 | -O2 at=source
// ORACLE: %HOW
// STARTS: retry resume = 150
// ENDS: retry return = 50
//
// With no loop to finish them, two of each three resumed paths are lost to the next longjmp.
// STARTS: hashed_retry resume = 50
// ENDS: hashed_retry return = 50
#include "../Inputs/counted.h"
#include <setjmp.h>

static jmp_buf buffer;
static volatile int jumps;

__attribute__((noinline)) void jump_three_times_in_four(void) {
  if (++jumps % 4)
    longjmp(buffer, 1);
}

__attribute__((noinline)) void retry(volatile unsigned long bits) {
  FOUR_BITS(0)
  if (setjmp(buffer))
    bits = ~bits;
  for (volatile int i = 0; i < 3; i++) {
    FOUR_BITS(4)
  }
  jump_three_times_in_four();
  FOUR_BITS(8)
}

__attribute__((noinline)) void hashed_retry(volatile unsigned long bits) {
  TWENTY_BITS(0)
  if (setjmp(buffer))
    bits = ~bits;
  TWENTY_BITS(20)
  jump_three_times_in_four();
  FOUR_BITS(8)
}

int main(void) {
  for (int i = 0; i < 50; i++) {
    retry(scattered(i));
    hashed_retry(scattered(i));
  }
}
