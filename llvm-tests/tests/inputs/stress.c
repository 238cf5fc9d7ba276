// Threads, forks, signals and kills at once. Usage: stress SEED KILLS
//
// The program keeps its own tally of each path, in shared memory and with atomics: one add before
// the call and one after. It prints both, and the profile's count must lie between them.
#include "../../programs/Inputs/counted.h"
#include "../../programs/Inputs/workers.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>

enum { PATHS = 3000, CHILDREN = 6, ROUNDS = 8, THREADS = 3, WAVES = 3, CALLS = 4000 };

struct tally {
  _Atomic unsigned long begun, finished;
};

static struct {
  struct tally narrow[16], wide[PATHS];
  _Atomic unsigned long random;
} *shared;

static unsigned long random_below(unsigned long limit) {
  unsigned long bits = ++shared->random * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  return (bits >> 32) % limit;
}

static void call(void (*function)(unsigned long), unsigned long bits, struct tally *tally) {
  tally->begun++;
  function(bits);
  tally->finished++;
}

// Half the calls go to a few paths, on which a race would show.
static void call_at_random(void) {
  unsigned long index = random_below(random_below(2) ? PATHS : 3);
  call(narrow, index % 16, &shared->narrow[index % 16]);
  call(wide, scattered(index), &shared->wide[index]);
}

static void handle(int number) {
  int saved = errno;
  call_at_random();
  assert(errno == saved);
}

// A child does not inherit the timer.
static void start_signals(void) {
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, 0);
}

// A process that exits stops its handlers wherever they are, which is as good as a kill.
static void stop_signals(void) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, 0);
}

static void *work(void *unused) {
  for (int i = random_below(CALLS); i > 0; i--)
    call_at_random();
  return unused;
}

static void *grandchild(void *unused) {
  start_signals();
  work(unused);
  stop_signals();
  return unused;
}

// Forks while the other threads are counting, and sometimes before it has counted anything itself.
static void *work_and_fork(void *unused) {
  if (random_below(2))
    work(unused);
  pid_t child = start_child(grandchild);
  work(unused);
  await_success(child);
  return unused;
}

static void *child(void *unused) {
  start_signals();
  for (int wave = 0; wave < WAVES; wave++) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
      threads[i] = start_thread(i ? work : work_and_fork, 0);
    work(unused);
    for (int i = 0; i < THREADS; i++)
      pthread_join(threads[i], 0);
  }
  stop_signals();
  return unused;
}

int main(int argc, char **argv) {
  shared = mmap(0, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  shared->random = strtoul(argv[1], 0, 10) << 32;
  int kills = atoi(argv[2]);
  signal(SIGALRM, handle);
  // Orphans become this process's children, so that it can wait for them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  for (int round = 0; round < ROUNDS; round++) {
    pid_t children[CHILDREN];
    for (int i = 0; i < CHILDREN; i++)
      children[i] = start_child(child);
    for (int i = 0; i < kills; i++) {
      usleep(random_below(5000));
      kill(children[random_below(CHILDREN)], SIGKILL);
    }
    work(0);
    for (int status; wait(&status) > 0;)
      assert(status == 0 || (kills && status == SIGKILL));
  }

  for (int i = 0; i < 16; i++)
    printf("narrow %d %lu %lu\n", i, shared->narrow[i].finished, shared->narrow[i].begun);
  for (int i = 0; i < PATHS; i++)
    printf("wide %lu %lu %lu\n", scattered(i), shared->wide[i].finished, shared->wide[i].begun);
}
