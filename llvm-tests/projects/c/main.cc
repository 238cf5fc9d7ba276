#include "lib/classify.h"

int main() {
  volatile int limit = 100;
  int last = 0;
  for (int n = 0; n < limit; n++)
    last = classify(n);
  return last != 99;
}
