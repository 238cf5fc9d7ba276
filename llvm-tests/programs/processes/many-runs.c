// The file grows with how much runs at once, not with how often.
//
// RUN: %cc -O2 %s %runtime -o program
// RUN: ./program; ./program; size=$(wc -c < llvmprof.out); \
// RUN:   for i in $(seq 998); do ./program; done; test $(wc -c < llvmprof.out) = $size
// TOTAL: narrow = 2000000
// TOTAL: wide = 2000000
#include "../Inputs/counted.h"

int main(void) { call_both(2000); }
