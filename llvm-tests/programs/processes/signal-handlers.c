// A handler runs the very path that it interrupts, so an add of more than one instruction would
// lose counts. The program makes up the calls to a round number.
//
// EACH: %O = -O0 | -O2
// RUN: %cc %O %s %runtime -o program && ./program
// COUNTS: narrow = 12000000
// TOTAL: wide = 1200000
#include "../Inputs/counted.h"
#include <signal.h>
#include <sys/time.h>

enum { MOST_SIGNALS = 100000 };

static volatile unsigned long path = 5;
static volatile long signals;

static void handle(int number) {
  if (signals < MOST_SIGNALS) {
    narrow(path);
    wide(scattered(signals++ % 3000));
  }
}

int main(void) {
  signal(SIGALRM, handle);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, 0);
  for (long i = MOST_SIGNALS; i < 12000000; i++)
    narrow(path);
  for (long i = MOST_SIGNALS; i < 1200000; i++)
    wide(scattered(i / 50));
  signal(SIGALRM, SIG_IGN);
  while (signals < MOST_SIGNALS)
    handle(0);
}
