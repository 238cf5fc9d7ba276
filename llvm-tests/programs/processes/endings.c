// However the process ends, its finished paths are kept and its status is its own.
//
// EACH: %O = -O0 | -O2
// RUN: %cc %O %s %runtime -o program
// RUN: ends() { status=0; ./program $1 || status=$?; test $status = $2; }; ulimit -c 0; \
// RUN:   ends exec 1; ends _exit 7; ends abort 134; ends segv 139; ends term 143; ends kill 137; \
// RUN:   ends return 5
// TOTAL: narrow = 14000
// TOTAL: wide = 14000
// INCOMPLETE: none
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static sem_t worked;

static void *work_and_stay_alive(void *unused) {
  call_both(1000);
  sem_post(&worked);
  for (;;)
    pause();
}

int main(int argc, char **argv) {
  sem_init(&worked, 0, 0);
  start_thread(work_and_stay_alive, 0);
  sem_wait(&worked);
  call_both(1000);

  const char *how = argv[1];
  if (!strcmp(how, "exec"))
    execl("/bin/false", "false", NULL);
  if (!strcmp(how, "_exit"))
    _exit(7);
  if (!strcmp(how, "abort"))
    abort();
  if (!strcmp(how, "segv"))
    *(volatile int *)0 = 0;
  if (!strcmp(how, "term"))
    raise(SIGTERM);
  if (!strcmp(how, "kill"))
    raise(SIGKILL);
  return 5;
}
