// A daemon outlives the process that opened the profile. Runs that start later must not take its
// counters while it is using them.
//
// RUN: %cc -O2 %s %runtime -o program
// RUN: for i in 1 2 3 4; do ./program; done | cat
// COUNTS: narrow = 20000004
#define _GNU_SOURCE
#include "../Inputs/counted.h"
#include <unistd.h>

static volatile unsigned long path = 3;

int main(void) {
  narrow(path);
  daemon(1, 1);
  closefrom(3);
  for (int i = 0; i < 5000000; i++)
    narrow(path);
}
