// A loop with no exit and no call must count as it goes, since nothing else will ever count it.
// This one ends when it reads past its buffer.
//
// EACH: %O = -O0 | -O2
// RUN: %cc %O -fno-unroll-loops -fno-vectorize %s %runtime -o program
// RUN: ./program || test $? = 139
// ENDS: scan back-edge = 4096
#include <sys/mman.h>

__attribute__((noinline)) void scan(volatile char *next) {
  for (;;)
    (void)*next++;
}

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  scan(pages);
}
