// Workers that can no longer open the profile are counted all the same.
//
// REQUIRES: root
// EACH: %WHEN = -DBEFORE_FORKING | -DIN_EACH_WORKER
// RUN: %cc -O2 %WHEN %s %runtime -o program; mkdir jail; ./program 2> errors; test ! -s errors
// TOTAL: narrow = 1600000
// TOTAL: wide = 1600000
// INCOMPLETE: none
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"

enum { NOBODY = 65534, WORKERS = 8 };

static void drop_privileges(void) {
  assert(chroot("jail") == 0 && chdir("/") == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

static void *work(void *unused) {
  for (int i = 0; i < 20; i++)
    call_both(5000);
  return unused;
}

static void *worker(void *unused) {
#ifdef IN_EACH_WORKER
  drop_privileges();
#endif
  in_thread(work);
  return work(unused);
}

int main(void) {
#ifdef BEFORE_FORKING
  drop_privileges();
#endif
  pid_t workers[WORKERS];
  for (int i = 0; i < WORKERS; i++)
    workers[i] = start_child(worker);
  for (int i = 0; i < WORKERS; i++)
    await_success(workers[i]);
}
