/* The main thread waits in each way in turn while another runs `hot`, and says whether it then had
 * to pause. If `hot` is sped up, so is a wait that its thread ends, but not a sleep or a timeout. */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

extern __thread int pauses;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_t waiter, worker;
static sem_t semaphore, unwatched;
static atomic_int is_ready, is_waiting, is_done;
static int ends[2];
static const char *way;

#define IS(name) !strcmp(way, name)

__attribute__((noinline)) void hot(void) {
  struct timespec now;
  do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  while (now.tv_sec == 0 && now.tv_nsec < 20000000);
}

static int waiter_is_asleep(void) {
  char state = 0;
  FILE *file = fopen("/proc/self/stat", "r");
  int found = fscanf(file, "%*d %*s %c", &state);
  fclose(file);
  return found == 1 && state == 'S';
}

static void *work(void *unused) {
  if (IS("mutex")) pthread_mutex_lock(&mutex);
  if (IS("rwlock")) pthread_rwlock_wrlock(&rwlock);
  is_ready = 1;
  while (!is_waiting || !waiter_is_asleep()) {}
  hot();
  if (IS("condition")) pthread_mutex_lock(&mutex);
  is_done = 1;
  if (IS("condition")) pthread_cond_signal(&condition);
  if (IS("mutex") || IS("condition")) pthread_mutex_unlock(&mutex);
  if (IS("rwlock")) pthread_rwlock_unlock(&rwlock);
  if (IS("barrier")) pthread_barrier_wait(&barrier);
  if (IS("semaphore")) sem_post(&semaphore);
  if (IS("futex")) syscall(SYS_futex, &is_done, FUTEX_WAKE_PRIVATE, 1);
  if ((IS("read") || IS("poll")) && write(ends[1], "x", 1) != 1) _exit(1);
  if (IS("sleep") || IS("interrupted")) pthread_kill(waiter, SIGUSR1);
  return unused;
}

static void wait_for_worker(void) {
  char byte;
  if (IS("mutex") || IS("condition")) {
    pthread_mutex_lock(&mutex);
    while (!is_done) pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
  }
  if (IS("rwlock")) pthread_rwlock_rdlock(&rwlock);
  if (IS("barrier")) pthread_barrier_wait(&barrier);
  if (IS("semaphore") || IS("interrupted")) sem_wait(&semaphore);
  if (IS("futex")) syscall(SYS_futex, &is_done, FUTEX_WAIT_BITSET_PRIVATE, 0, 0, 0, -1);
  if (IS("read") && read(ends[0], &byte, 1) != 1) _exit(1);
  if (IS("poll")) poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1);
  if (IS("sleep")) sleep(1000);
  if (IS("join")) pthread_join(worker, 0);
}

static void ignore(int signal) { (void)signal; }

static void *cancelled(void *unused) { return sleep(1000), unused; }

int main(void) {
  const char *ways[] = {"mutex", "rwlock", "condition", "barrier", "semaphore",  "futex",
                        "read",  "poll",   "join",      "sleep",   "interrupted"};
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, 0);
  pthread_barrier_init(&barrier, 0, 2);
  sem_init(&semaphore, 0, 0), sem_init(&unwatched, 0, 0);
  waiter = pthread_self();
  if (pipe(ends)) return 1;
  printf("paused after:");
  for (unsigned i = 0; i < sizeof ways / sizeof *ways; i++) {
    way = ways[i], is_ready = is_waiting = is_done = 0;
    pthread_create(&worker, 0, work, 0);
    while (!is_ready) {}
    pauses = 0, is_waiting = 1;
    wait_for_worker();
    sem_post(&unwatched);
    if (pauses) printf(" %s", way);
    if (!IS("join")) pthread_join(worker, 0);
  }
  puts("");
  void *result;
  pthread_create(&worker, 0, cancelled, 0);
  pthread_cancel(worker);
  pthread_join(worker, &result);
  return result != PTHREAD_CANCELED;
}
