// Runs the programs of a generated module. This file is neither instrumented nor logged.
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using Entry = unsigned (*)(unsigned);

extern "C" {
// Each program's list of entries. Null pointers end the lists, and this list of them.
extern const Entry *const programs[];
__attribute__((weak)) unsigned guard(Entry entry, unsigned argument);
// Whatever could repeat without end spends fuel, and stops when there is none.
int fuel;
// The latest setjmp whose frame is known to be live.
jmp_buf *jump_target;

unsigned opaque(unsigned value) { return value * 31 + 7; }

[[noreturn]] void raise_error() {
  jump_target = nullptr;
  throw 1;
}

unsigned maybe_raise(unsigned value) {
  if ((value >> 20) % 4 == 0)
    raise_error();
  return value;
}

[[noreturn]] void jump_back() { longjmp(*jump_target, 1); }

unsigned maybe_jump_back(unsigned value) {
  if (jump_target && (value >> 20) % 3 == 0 && fuel-- > 0)
    jump_back();
  return value;
}

[[noreturn]] void finish(unsigned value) {
  printf("finished with %u\n", value);
  exit(3);
}
}

static void call(Entry entry, unsigned argument) {
  fuel = 1500;
  errno = EDOM;
  try {
    unsigned result = guard ? guard(entry, argument) : entry(argument);
    printf("%u, errno %d\n", result, errno);
  } catch (int) {
    puts("threw");
  }
}

static void run(const Entry *entries) {
  unsigned argument = 1;
  auto next = [&] { return argument = argument * 2654435761u + 12345; };
  for (int round = 0; round < 4; round++) {
    for (const Entry *entry = entries; *entry; entry++) {
      // On a new thread, this function is the first to need counters.
      std::thread(call, *entry, next()).join();
      call(*entry, next());
    }
  }
}

// A program may exit, so all but the last have a process of their own.
int main() {
  const Entry *const *program = programs;
  for (; program[1]; program++) {
    if (fork() == 0) {
      run(*program);
      exit(0);
    }
    int status;
    wait(&status);
    printf("status %d\n", status);
    fflush(stdout);
  }
  run(*program);
}
