// The profile lands where it would have, and the runtime writes through no descriptor that has
// since become the program's.
//
// RUN: %cc -O2 %s %runtime -o program; mkdir elsewhere profiles
// RUN: ./program
// TOTAL: wide = 60000
// MODES: count sample
// RUN: LLVMPROF_OUTPUT=profiles/%p.out ./program; pathprof merge profiles/* -o all.out
// DECODE: all.out
// TOTAL: wide = 60000
// RUN: test "$(ls elsewhere)" = mine && test ! -s elsewhere/mine
#define _GNU_SOURCE
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <fcntl.h>
#include <stdlib.h>

static void *work(void *unused) {
  call_both(20000);
  return unused;
}

int main(void) {
  assert(chdir("elsewhere") == 0);
  clearenv();
  closefrom(0);
  assert(open("mine", O_RDWR | O_CREAT, 0600) == 0);
  for (int fd = 1; fd < 1020; fd++)
    dup2(0, fd);
  work(0);
  in_thread(work);
  await_success(start_child(work));
  for (int fd = 0; fd < 1020; fd++)
    assert(fcntl(fd, F_GETFD) == 0);
}
