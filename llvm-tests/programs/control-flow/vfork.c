// The child finishes the path that was in progress, and the parent starts another at the vfork.
// A child that calls exec leaves its path unfinished.
//
// EACH: %HOW = -O0 | -O2 | -O2 at=source
// ORACLE: %HOW
// ENDS: spawn no-return = 10
// STARTS: spawn resume = 20
// ENDS: spawn return = 20
#include "../Inputs/counted.h"
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) int spawn(volatile unsigned long bits) {
  FOUR_BITS(0)
  if (vfork() == 0) {
    FOUR_BITS(4)
    if (bits & 1)
      execl("/bin/true", "true", NULL);
    _exit(7);
  }
  int status;
  wait(&status);
  FOUR_BITS(8)
  return WEXITSTATUS(status);
}

int main(void) {
  for (int i = 0; i < 20; i++)
    printf("%d\n", spawn(scattered(i)));
}
