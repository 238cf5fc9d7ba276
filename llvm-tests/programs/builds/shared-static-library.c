// Two executables that link one archive run into one file.
//
// RUN: %cc -O2 -c -DNAME=common %S/Inputs/library.c; llvm-ar rc libcommon.a library.o
// RUN: for name in first second; do cp %s $name.c; \
// RUN:   %cc -O2 -DNAME=$name $name.c libcommon.a %runtime -o $name; done
// RUN: ./first; ./second; ./second
// CALLS: common = 3
// TOTAL: wide = 3000
// TOTAL: first = 1
// TOTAL: second = 2
// INCOMPLETE: none
void common(int);

__attribute__((noinline)) void NAME(void) { common(1000); }

int main(void) { NAME(); }
