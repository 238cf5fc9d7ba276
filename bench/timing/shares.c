/* Programs whose true times are known, from each thread's own CPU clock. For each path that it
 * timed, a program prints "FUNCTION RANK SECONDS", where rank 0 is the path that ran most often. */
#include "burn.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define UNSEEN __attribute__((noinline, no_profile_instrument_function)) static
#define SEEN __attribute__((noinline, disable_tail_calls))

static __thread double spent[3], last;
static volatile int sink;

UNSEEN double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

UNSEEN void lap(int part) {
  double end = now();
  spent[part] += end - last, last = end;
}

UNSEEN void print(const char *function, int rank, int part) {
  printf("%s %d %f\n", function, rank, spent[part]);
}

UNSEEN void costly(long steps) {
  uint64_t x = 1;
  for (long i = 0; i < steps; i++) STEP(x);
}

DEFINE_WORK(first)
DEFINE_WORK(second)
DEFINE_WORK(third)

static void loops(void) {
  for (int i = 0; i < 4000; i++) {
    first(180000), lap(0);
    second(90000), lap(1);
    third(30000), lap(2);
  }
  print("first", 0, 0), print("second", 0, 1), print("third", 0, 2);
}

SEEN void finish(void) { costly(2000), lap(2); }

/* Two paths through one call, which is followed by a call of an instrumented function. */
SEEN void handle(int is_rare) {
  long steps = 5000;
  if (is_rare) steps = 350000, sink++;
  costly(steps), lap(is_rare);
  finish();
}

static void same_call(void) {
  for (int i = 0; i < 50000; i++) handle(i % 20 == 0);
  print("handle", 0, 0), print("handle", 1, 1), print("finish", 0, 2);
}

static char buffer[4 << 20];
SEEN void in_libc(void) { memset(buffer, sink, sizeof buffer), lap(0); }
SEEN void in_kernel(int file) { sink = read(file, buffer, sizeof buffer) < 0, lap(1); }
SEEN void asleep(void) { usleep(200), lap(2); }

static void system_calls(void) {
  int zeros = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < 4000; i++) {
    for (int j = 0; j < 3; j++) in_libc();
    in_kernel(zeros), asleep();
  }
  print("in_libc", 0, 0), print("in_kernel", 0, 1), print("asleep", 0, 2);
}

static void *other_thread(void *unused) {
  for (int i = 0; i < 2000; i++) second(200000), usleep(300), lap(1);
  print("second", 0, 1);
  return unused;
}

static void threads(void) {
  pthread_t other;
  pthread_create(&other, 0, other_thread, 0);
  first(800000000), lap(0);
  pthread_join(other, 0);
  print("first", 0, 0);
}

UNSEEN void work_until(double time) {
  while (now() < time) costly(200);
}

SEEN void early(double time) { work_until(time), lap(0); }
SEEN void late(double time) { work_until(time), lap(1); }

/* Repeats each millisecond of CPU time, just as the sampler does. */
static void periodic(void) {
  double start = now();
  for (int i = 0; i < 3000; i++) early(start + i * 1e-3 + 3e-4), late(start + (i + 1) * 1e-3);
  print("early", 0, 0), print("late", 0, 1);
}

int main(int argc, char **argv) {
  const char *name = argc > 1 ? argv[1] : "";
  last = now();
  if (!strcmp(name, "loops")) loops();
  else if (!strcmp(name, "same-call")) same_call();
  else if (!strcmp(name, "system-calls")) system_calls();
  else if (!strcmp(name, "threads")) threads();
  else if (!strcmp(name, "periodic")) periodic();
  else return 2;
}
