// Appends (frame, probe) pairs to oracle.log, after a count of each. The file is mapped, so it
// outlives _exit and abort. Entries are claimed atomically, for threads, children and handlers.
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

struct log {
  _Atomic uint32_t used, frames;
  struct {
    uint32_t frame, probe;
  } entries[];
};

static struct log *mapped;
static uint64_t capacity;

__attribute__((constructor(101))) static void open_log(void) {
  if (mapped)
    return;
  int saved_errno = errno;
  struct stat file;
  int fd = open("oracle.log", O_RDWR);
  if (fd < 0 || fstat(fd, &file) != 0)
    __builtin_trap();
  mapped = mmap(0, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  capacity = (file.st_size - sizeof *mapped) / sizeof mapped->entries[0];
  close(fd);
  errno = saved_errno;
}

void oracle_log(uint32_t frame, uint32_t probe) {
  uint64_t index = mapped->used++;
  if (index >= capacity)
    _exit(1);
  mapped->entries[index].frame = frame;
  mapped->entries[index].probe = probe;
}

uint32_t oracle_enter(uint32_t probe) {
  open_log();
  uint32_t frame = mapped->frames++;
  oracle_log(frame, probe);
  return frame;
}

// For calling contexts, a frame's caller is found by unwinding the real stack. So it is right
// whatever exceptions, jumps and code that is not logged have done.
struct activation {
  uintptr_t function, stack;
  uint32_t frame;
};

// Logged frames of this thread, outermost first. Some may have ended.
static _Thread_local struct activation *activations;
static _Thread_local size_t depth;

struct walk {
  struct activation entered;
  uintptr_t function;
  size_t steps, caller;
};

// The unwinder gives a frame's own address only when it has stepped to the next.
static _Unwind_Reason_Code step(struct _Unwind_Context *context, void *state) {
  struct walk *walk = state;
  uintptr_t function = walk->function, stack = _Unwind_GetCFA(context);
  walk->function = _Unwind_GetRegionStart(context);
  if (++walk->steps < 3)
    return _URC_NO_REASON;
  if (walk->steps == 3) {
    walk->entered.function = function, walk->entered.stack = stack;
    while (depth > 0 && activations[depth - 1].stack <= stack)
      depth--;
    return depth > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
  }
  for (; depth > 0 && activations[depth - 1].stack <= stack; depth--) {
    if (activations[depth - 1].stack == stack && activations[depth - 1].function == function) {
      walk->caller = depth;
      return _URC_END_OF_STACK;
    }
  }
  return depth > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// In place of oracle_enter. It first logs the caller's frame, if there is one, with the top bit set.
uint32_t oracle_enter_with_caller(uint32_t probe) {
  open_log();
  if (!activations)
    activations = mmap(0, 1 << 26, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  struct walk walk = {.entered.frame = mapped->frames++};
  _Unwind_Backtrace(step, &walk);
  if (walk.caller)
    oracle_log(walk.entered.frame, 1u << 31 | activations[walk.caller - 1].frame);
  depth = walk.caller;
  activations[depth++] = walk.entered;
  oracle_log(walk.entered.frame, probe);
  return walk.entered.frame;
}
