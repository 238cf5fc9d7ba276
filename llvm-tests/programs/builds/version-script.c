// A library that hides all but its own interface.
//
// EACH: %LD = bfd | lld
// RUN: echo '{ global: hidden_library; local: *; };' > exports
// RUN: %cc -O2 -fPIC -shared -fuse-ld=%LD -Wl,--version-script=exports,--gc-sections,-z,defs \
// RUN:   -DNAME=hidden_library %S/Inputs/library.c %runtime -o library.so
// RUN: %cc -O2 %s ./library.so %runtime -o program && ./program
// TOTAL: main = 1
// TOTAL: wide = 1000
void hidden_library(int);

int main(void) { hidden_library(1000); }
