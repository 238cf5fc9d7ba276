#include "step.h"

static void same_name(int i) {
  if (digit(i, 1) < 2) sink++; // 20
}

void other(int i) {
  same_name(i);
  step(i);
}
