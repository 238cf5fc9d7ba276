// 64 processes start at once on a file that does not exist yet. A third of them never stop, and
// are killed at random moments, some while they are still starting.
//
// RUN: %cc -O2 %s %runtime -o program
// RUN: survivors=; for i in $(seq 64); do \
// RUN:     if ((i % 3)); then ./program & survivors+=" $!"; \
// RUN:     else timeout -s KILL 0.0$((RANDOM % 4))$((RANDOM % 9 + 1)) ./program victim & fi; \
// RUN:   done; for pid in $survivors; do wait $pid; done; wait
// TOTAL: narrow = 215000
// TOTAL: wide = 215000
// INCOMPLETE: none
#include "../Inputs/counted.h"

__attribute__((noinline)) static void doomed(unsigned long bits) { TWENTY_BITS(0) TWENTY_BITS(20) }

int main(int argc, char **argv) {
  for (unsigned long i = 0; argc > 1; i++)
    doomed(scattered(i % 10000));
  call_both(5000);
}
