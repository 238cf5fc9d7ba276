// After an edit, old counts are left out, or else decoded with the map that they were made with.
//
// MODES: count sample
// RUN: cp %s program.c; %cc program.c %runtime -o program; ./program; ./program
// RUN: sed -i 's|/\* edit \*/|if (n == 1) return 1;|' program.c
// RUN: %cc program.c %runtime -o program; ./program
// COUNTS: classify = 2 2 1
// INCOMPLETE: older-build
// DECODE: --all-builds
// COUNTS: classify = 2 2 1; 6 4
// INCOMPLETE: none
int classify(int n) {
  /* edit */
  if (n < 3)
    return 0;
  return 2;
}

int main(void) {
  for (int n = 0; n < 5; n++)
    classify(n);
}
