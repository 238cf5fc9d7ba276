// The child still has its parent's counter address in a register. Both then run one loop at once.
//
// EACH: %HOW = -O0 | -O2
// RUN: %cc %HOW -fno-unroll-loops %s %runtime -o program && ./program
// ENDS: race back-edge = 19999998
// ENDS: race return = 2
#include "../Inputs/workers.h"

static volatile long turns;

static void turn(void) { turns++; }

static void (*volatile opaque_turn)(void) = turn;

__attribute__((noinline)) pid_t race(void) {
  pid_t child = fork();
  do
    opaque_turn();
  while (turns < 10000000);
  return child;
}

int main(void) {
  pid_t child = race();
  if (child)
    await_success(child);
}
