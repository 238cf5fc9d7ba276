// The file grows with how much runs at once, not with how often.
//
// RUN: %cc -O2 %s %runtime -o program
// RUN: ./program; ./program
// RUN: wc -c < llvmprof.out > size; for i in $(seq 998); do ./program; done
// TOTAL: narrow = 2000000
// TOTAL: wide = 2000000
//
// With mode=sample the file also grows as more of the paths get their first sample.
// MODES: count
// RUN: wc -c < llvmprof.out | cmp - size
#include "../Inputs/counted.h"

int main(void) { call_both(2000); }
