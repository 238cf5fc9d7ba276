// The program works when it is sent a line, and answers when it has done so.
//
// MODES: count sample
// RUN: %cc -O2 %s %runtime -o program
// RUN: coproc ./program; work() { echo >&"${COPROC[1]}"; read -r <&"${COPROC[0]}"; }; \
// RUN:   work; pathprof merge llvmprof.out -o first.out; \
// RUN:   work; work; pathprof merge llvmprof.out -o third.out; \
// RUN:   kill -9 $COPROC_PID
// DECODE: first.out
// TOTAL: narrow = 1000
// TOTAL: wide = 1000
// DECODE: third.out
// TOTAL: wide = 3000
// DECODE: llvmprof.out --since first.out
// TOTAL: narrow = 2000
// TOTAL: wide = 2000
#include "../Inputs/counted.h"
#include <unistd.h>

int main(void) {
  for (char byte; read(0, &byte, 1) == 1; write(1, &byte, 1))
    call_both(1000);
}
