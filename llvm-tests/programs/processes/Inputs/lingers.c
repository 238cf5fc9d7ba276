// Counts, closes its descriptors, says so, and counts again once it has read a byte or the end.
#define _GNU_SOURCE
#include "../../Inputs/counted.h"
#include <unistd.h>

static volatile unsigned long path;

int main(void) {
  char byte = '\n';
  narrow(path);
  closefrom(3);
  if (write(1, &byte, 1) != 1 || read(0, &byte, 1) < 0)
    return 1;
  narrow(path);
}
