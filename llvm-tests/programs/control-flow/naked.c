// A naked function has no room for instrumentation.
//
// EACH: %O = -O0 | -O2
// RUN: %cc %O %s %runtime -o program && ./program
// SKIPPED: answer
// TOTAL: main = 1
// RUN: pathprof decode --format json | FileCheck %s
// CHECK: "reason":{{.*}}naked
__attribute__((naked)) int answer(void) { asm("movl $42, %eax; ret"); }

int main(void) { return answer() != 42; }
