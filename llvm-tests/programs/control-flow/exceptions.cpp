// Invokes that share a landing pad with phis, cleanups, a rethrow, and a frame with no pad.
//
// EACH: %HOW = -O0 | -O2 | -O2 at=source
// ORACLE: %HOW
// CALLS: fail_if = 120
// ENDS: fail_if no-return = 49
// ENDS: shared_pad return = 60
// ENDS: with_cleanup unwind = 5
// ENDS: with_cleanup return = 5
// ENDS: no_pad return = 5
#include <cstdio>

#define OPAQUE __attribute__((noinline))

static volatile int cleanups;

struct Guard {
  ~Guard() { cleanups = cleanups + 1; }
};

OPAQUE void fail_if(bool failing) {
  if (failing)
    throw 1;
}

// For 0 to 59, the three calls run 60, 30 and 20 times, and throw 30, 10 and 4 times.
OPAQUE int shared_pad(int n) {
  int reached = 0;
  try {
    fail_if(n % 2 == 0);
    reached = 1;
    fail_if(n % 3 == 0);
    reached = 2;
    fail_if(n % 5 == 0);
  } catch (int) {
    return reached;
  }
  return 3;
}

OPAQUE void no_pad(int n) {
  fail_if(n % 2);
  cleanups = cleanups + 1;
}

OPAQUE void with_cleanup(int n) {
  Guard guard;
  no_pad(n);
}

OPAQUE void rethrow(int n) {
  try {
    with_cleanup(n);
  } catch (int) {
    if (n > 4)
      throw;
  }
}

OPAQUE int throw_and_catch(int n) {
  try {
    if (n & 1)
      throw n;
  } catch (int caught) {
    return caught;
  }
  return 0;
}

int main() {
  int sum = 0;
  for (int n = 0; n < 60; n++)
    sum += shared_pad(n) + throw_and_catch(n);
  for (int n = 0; n < 10; n++) {
    try {
      rethrow(n);
    } catch (int) {
      sum += 1000;
    }
  }
  printf("%d %d\n", sum, cleanups);
}
