// A switch of 10,000 cases.
//
// ORACLE: -O0
// TOTAL: choose = 3400
// SKIPPED: none
#include "../Inputs/repeat.h"

#define CASE(n)                                                                                    \
  case n:                                                                                          \
    return n % 7;

int choose(int n) {
  switch (n) { TIMES_10000(CASE, 1) }
  return -1;
}

int main(void) {
  for (int i = 0; i < 3400; i++)
    choose(9900 + 3 * i);
}
