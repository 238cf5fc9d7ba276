// Each new worker asks the kernel about only a few of the live ones. A filter turns each such
// question into a signal, which the worker counts and answers.
//
// MODES: count sample
// RUN: %cc -O2 %s %runtime -o program; test $(./program) -le $((10 * 200))
// TOTAL: narrow = 603
#define _GNU_SOURCE
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { WORKERS = 200 };

static volatile long *questions;

// The call's result is left as its number, which is no error, so the worker seems alive, as it is.
__attribute__((no_profile_instrument_function)) static void answer(int signal) { ++*questions; }

int main(void) {
  questions = mmap(0, sizeof *questions, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  signal(SIGSYS, answer);
  struct sock_filter trap_kill[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, trap_kill}) == 0);

  int stay[2], started[2];
  char byte = 0;
  assert(pipe(stay) == 0 && pipe(started) == 0);
  call_both(3);
  for (int i = 0; i < WORKERS; i++) {
    if (fork() == 0) {
      close(stay[1]);
      call_both(3);
      _exit(write(started[1], &byte, 1) != 1 || read(stay[0], &byte, 1) != 0);
    }
    assert(read(started[0], &byte, 1) == 1);
  }
  close(stay[1]);
  while (wait(0) > 0)
    ;
  assert(*questions > 0);
  printf("%ld\n", *questions);
}
