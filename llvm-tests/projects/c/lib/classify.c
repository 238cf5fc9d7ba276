#include "classify.h"

static volatile int last_multiple;

/* Of the numbers 0 to 99, 34 take the branch and 66 do not. */
__attribute__((noinline)) int classify(int n) {
  if (n % 3 == 0)
    last_multiple = n;
  return last_multiple;
}
