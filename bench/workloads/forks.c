// Forks argv[1] workers, as a pre-forking server does. Each runs code from every source file, and
// then waits until the last has started.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void call_all(void);

int main(int argc, char **argv) {
  int started[2], released[2], finished = 0, status;
  char byte = 0;
  if (argc != 2 || pipe(started) || pipe(released))
    return 1;
  call_all();
  for (int left = atoi(argv[1]); left > 0; left--) {
    pid_t worker = fork();
    if (worker == 0) {
      close(released[1]);
      call_all();
      _exit(write(started[1], &byte, 1) != 1 || read(released[0], &byte, 1) != 0);
    }
    if (worker < 0 || read(started[0], &byte, 1) != 1)
      return 1;
  }
  close(released[1]);
  while (wait(&status) > 0)
    finished += status == 0;
  printf("%d\n", finished);
}
