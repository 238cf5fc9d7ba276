// Each level calls the next from two places, so there are 2^18 contexts, more than the tree holds.
// Totals stay exact, and the output says that some contexts were cut short.
//
// RUN: PATHPROF_OPTIONS=context=on %cc %s %runtime -o program && ./program
// CALLS: level0 = 131072
// CALLS: level9 = 256
// RUN: pathprof calls --function level0 2>&1 | FileCheck %s
// CHECK: some counts are not in their own calling context
#define LEVEL(this, next)                                                                          \
  static void level##this(void) {                                                                  \
    level##next();                                                                                 \
    level##next();                                                                                 \
  }

static void level0(void) {}
// clang-format off
LEVEL(1, 0) LEVEL(2, 1) LEVEL(3, 2) LEVEL(4, 3) LEVEL(5, 4) LEVEL(6, 5) LEVEL(7, 6) LEVEL(8, 7)
LEVEL(9, 8) LEVEL(10, 9) LEVEL(11, 10) LEVEL(12, 11) LEVEL(13, 12) LEVEL(14, 13) LEVEL(15, 14)
LEVEL(16, 15) LEVEL(17, 16)

int main(void) { level17(); }
// clang-format on
