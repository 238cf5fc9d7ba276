// The program gets the descriptors that it would have had, and a program that it execs gets none
// of the runtime's.
//
// RUN: clang %s -o plain && ./plain > expected
// RUN: %cc %s %runtime -o program && ./program | cmp - expected
// RUN: ./plain <&- > expected && ./program <&- | cmp - expected
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  printf("%d\n", open(".", O_RDONLY));
  fflush(stdout);
  execl("/bin/ls", "ls", "/proc/self/fd", NULL);
}
