/* Each comment gives the true percentages of the decisions on its line, in order: the first target
 * of a branch, or every target of a switch, default first. The digits of i are independent. */
#include "step.h"

volatile int sink;
volatile double real;
void other(int i);

int digit(int i, int place) {
  return i / place % 10;
}

static void same_name(int i) {
  if (digit(i, 1) < 9) sink++; // 90
}

static void conditions(int i) {
  if (digit(i, 1) < 3 && digit(i, 10) < 8 && digit(i, 100) < 1) sink++; // 30 80 10
  if (digit(i, 1) < 2 || digit(i, 10) < 6) sink++; else sink--; // 20 60
  if (digit(i, 1) < 7) sink++; if (digit(i, 10) < 4) sink--; // 70 40
  for (int turn = 0; turn < 3; turn++) real = real * real + 0.1; // 75
  if (digit(i, 1) > 9) sink++; // 0
}

static void choose(int i) {
  switch (digit(i, 1) * digit(i, 10)) { // 71 19 2 4 4
  case 0: sink += 1; break;
  case 2: sink *= 2;
  case 6: sink -= 3; break;
  case 12: sink ^= 4; break;
  default: sink |= 5;
  }
}

#define TWICE(first, second) do { if (first) sink++; if (second) sink--; } while (0)

int main(void) {
  for (int i = 0; i < 1000000; i++) { // 100
    same_name(i);
    other(i);
    conditions(i);
    choose(i);
    step(i);
    TWICE(digit(i, 100) < 1, digit(i, 1000) < 5); // 10 50
  }
  return 0;
}
