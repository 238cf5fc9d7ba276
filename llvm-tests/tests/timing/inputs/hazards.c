/* Does what samplers tend to break. Each `in_` function uses CPU time, and so must get samples. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* A visit to the runtime must keep errno, the red zone and floating-point registers. */
#define BUSY(name, microseconds)                                                                   \
  __attribute__((noinline)) void *name(void *unused) {                                             \
    for (long end = cpu_microseconds() + microseconds; cpu_microseconds() < end;) {                \
      volatile double half = 0.5;                                                                  \
      double sum = 0;                                                                              \
      errno = 77;                                                                                  \
      for (int i = 0; i < 5000; i++) sum += half;                                                  \
      __asm__ volatile("" ::: "memory");                                                           \
      assert(sum == 2500 && errno == 77);                                                          \
    }                                                                                              \
    return unused;                                                                                 \
  }

#ifdef LIBRARY
BUSY(in_library, 30000)
#else
BUSY(in_blocked_thread, 30000)
BUSY(in_fork, 30000)
BUSY(in_raw_fork, 30000)
BUSY(in_main_after_vfork, 30000)
BUSY(in_main_after_closing, 30000)
BUSY(in_main_after_dlclose, 30000)
BUSY(in_last_thread, 30000)
BUSY(in_exec, 30000)
BUSY(briefly, 200)

static volatile int profiled;
static void on_profile(int signal) { profiled += signal == SIGPROF; }

static void own_timer(void) {
  signal(SIGPROF, on_profile);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, 0);
  while (profiled < 3) briefly(0);
  setitimer(ITIMER_PROF, &(struct itimerval){0}, 0);
  int seen = profiled;
  for (int i = 0; i < 50; i++) briefly(0);
  assert(profiled == seen);
}

static void blocking_calls(void) {
  for (int i = 0; i < 30; i++) {
    briefly(0);
    assert(nanosleep(&(struct timespec){0, 300000}, 0) == 0 && poll(0, 0, 1) == 0);
  }
}

static void *blocked(void *unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, 0);
  in_blocked_thread(0);
  assert(sigtimedwait(&all, 0, &(struct timespec){0}) == -1);
  return unused;
}

static void reap(pid_t child) {
  int status;
  assert(wait(&status) == child && status == 0 && waitpid(-1, 0, __WALL) == -1);
}

static void processes(char *program) {
  pid_t child = fork();
  if (!child) in_fork(0), exit(0);
  reap(child);
  if (!(child = syscall(SYS_fork))) in_raw_fork(0), _exit(0);
  reap(child);
  if (!(child = vfork())) briefly(0), execl(program, program, (char *)0), _exit(1);
  reap(child);
  in_main_after_vfork(0);
}

static void descriptors(void) {
  for (int number = 3; number < 1024; number++) close(number);
  int ends[2];
  assert(pipe(ends) == 0 && ends[0] == 3);
  /* The sampler's old number now means something else. */
  for (int number = 768; number < 772; number++) dup2(ends[1], number);
  in_main_after_closing(0);
  for (int number = 768; number < 772; number++) assert(close(number) == 0);
  close(ends[1]);
  char byte;
  assert(read(ends[0], &byte, 1) == 0);
}

static pthread_barrier_t all_alive;
static void *one_of_many(void *unused) {
  briefly(0);
  pthread_barrier_wait(&all_alive);
  return briefly(unused);
}

static void many_threads(void) {
  pthread_t threads[100];
  pthread_barrier_init(&all_alive, 0, 100);
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 100; i++) pthread_create(&threads[i], 0, one_of_many, 0);
    for (int i = 0; i < 100; i++) pthread_join(threads[i], 0);
  }
}

int main(int argc, char **argv) {
  if (argc == 1) return in_exec(0), 0;
  pthread_t thread;
  own_timer();
  blocking_calls();
  pthread_create(&thread, 0, blocked, 0);
  pthread_join(thread, 0);
  processes(argv[0]);
  descriptors();
  many_threads();
  void *library = dlopen(argv[1], RTLD_NOW);
  ((void *(*)(void *))dlsym(library, "in_library"))(0);
  dlclose(library);
  in_main_after_dlclose(0);
  puts("unharmed");
  pthread_create(&thread, 0, in_last_thread, 0);
  pthread_exit(0);
}
#endif
