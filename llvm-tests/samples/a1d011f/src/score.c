// Scores the numbers below argv[1]. Text such as </script> & "quotes" must stay text.
#include <stdlib.h>

static volatile int sink;

__attribute__((noinline)) int classify(int n) {
  if (n % 2 == 0) // <b>even</b> & "so on"
    sink = 1;
  if (n % 4 == 0 || n < 0)
    sink = 2;
  switch (n % 5) {
  case 0:
    return sink;
  case 1:
    sink = 3;
    break;
  }
  return n;
}

__attribute__((noinline)) void never(void) { sink = 4; }

int main(int argc, char **argv) {
  int limit = atoi(argv[1]);
  for (int n = 0; n < limit; n++)
    classify(argc > 2 ? 4 * n : n);
  if (limit < 0)
    never();
  exit(0);
}
