// Appends (frame, probe) pairs to oracle.log, after a count of each. The file is mapped, so it
// outlives _exit and abort. Entries are claimed atomically, for threads, children and handlers.
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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
