// Each argument is one way for a process to make recording hard. Only `step` and the other
// functions without QUIET are traced.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUIET __attribute__((no_profile_instrument_function))

static volatile long sink, handled;
static sigjmp_buf restart;

void step(void) { sink++; }

QUIET static void *steps(void *count) {
  for (long i = 0; i < (long)count; i++) {
    errno = EDOM;
    step();
    if (errno != EDOM)
      abort();
  }
  return NULL;
}

// Its path number takes two words of a ring.
#define IF_4 if (sink < 0) sink++; if (sink >= 0) sink++; if (sink < 0) sink++; if (sink >= 0) sink++;
void wide(void) { IF_4 IF_4 IF_4 IF_4 IF_4 IF_4 IF_4 IF_4 IF_4 IF_4 }

void handler(int signal) {
  wide();
  handled++;
}

QUIET static void leave(int signal) {
  handler(signal);
  siglongjmp(restart, 1);
}

QUIET static void under_signals(void (*on_alarm)(int)) {
  static volatile long calls;
  signal(SIGALRM, on_alarm);
  if (sigsetjmp(restart, 1) == 0)
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (; handled < 500 || calls < 50000; calls++)
    wide();
  signal(SIGALRM, SIG_IGN);
  printf("%ld %ld\n", calls, handled);
}

QUIET static void *meet(void *barrier) {
  step();
  pthread_barrier_wait(barrier);
  return steps((void *)1);
}

QUIET static void threads(int batches, int together) {
  pthread_t *threads = calloc(together, sizeof *threads);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 16);
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, together);
  while (batches-- > 0) {
    for (int i = 0; i < together; i++)
      if (pthread_create(&threads[i], &small, meet, &barrier) != 0)
        abort();
    for (int i = 0; i < together; i++)
      pthread_join(threads[i], NULL);
  }
}

QUIET int main(int argc, char **argv) {
  const char *hazard = argv[1];
  if (strcmp(hazard, "signals") == 0) {
    under_signals(handler);
  } else if (strcmp(hazard, "signals-that-jump") == 0) {
    under_signals(leave);
  } else if (strcmp(hazard, "threads") == 0) {
    threads(atoi(argv[2]), atoi(argv[3]));
  } else if (strcmp(hazard, "raise") == 0) {
    steps((void *)100000);
    raise(atoi(argv[2]));
  } else if (strcmp(hazard, "kill-recorder") == 0) {
    steps((void *)10);
    kill(getppid(), SIGKILL);
    steps((void *)1000000);
    puts("survived");
  } else if (strcmp(hazard, "daemon") == 0) {
    steps((void *)1);
    clearenv();
    if (fork() != 0)
      return 3;
    setsid();
    close_range(0, ~0U, 0);
    // Longer than the recorder waits for processes that are not traced.
    usleep(2500000);
    steps((void *)2);
  } else if (strcmp(hazard, "exec") == 0) {
    steps((void *)2);
    execl(argv[0], argv[0], "once", NULL);
  } else if (strcmp(hazard, "forever") == 0) {
    steps((void *)1);
    pid_t parent = getpid(), recorder = getppid();
    if (fork() != 0)
      return 0;
    steps((void *)1);
    while (getppid() == parent)
      usleep(1000);
    // Until the recorder has reaped the program, it passes signals on to it.
    while (kill(recorder, SIGINT) == 0)
      usleep(300000);
  } else {
    steps((void *)1);
  }
  return 0;
}
