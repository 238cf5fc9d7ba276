// Two files of the same name and text, each compiled in its own directory, hold two functions.
//
// EACH: %G = -g | -g0
// RUN: for dir in a b; do mkdir $dir; cp %s $dir/util.c; \
// RUN:   (cd $dir; %cc %G -c util.c); done
// RUN: echo 'int main(void) {}' > main.c; clang main.c a/util.o b/util.o %runtime -o program
// RUN: ./program
// COUNTS: f = 1; 1
__attribute__((constructor)) static void f(void) {}
