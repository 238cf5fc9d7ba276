// Without debug info the blocks still print, with the flag that would add lines.
//
// RUN: %cc -g0 %s %runtime -o program && ./program
// RUN: pathprof decode > blocks 2> advice; cat blocks advice | grep -qE -- '(^| |`)-g'
// RUN: pathprof report 2>&1 | grep -E -- '(^| |`)-g'
// RUN: FileCheck %s < blocks
// CHECK: sign
// CHECK: 0{{[^0-9]+}}2{{[^0-9]+}}3
// COUNTS: sign = 1
int sign(int n) {
  if (n < 0)
    return -1;
  return 1;
}

int main(void) { return sign(5) != 1; }
