// A path register with many wide constants loads each where it is used.
// RUN: %cc -O1 -S -emit-llvm %s -o - | FileCheck %s

// CHECK: asm sideeffect "movabsq
#define TEN(x) x x x x x x x x x x
volatile int flag, seen;
void f(void) { TEN(TEN(if (flag) seen++; if (flag) seen--;)) }
