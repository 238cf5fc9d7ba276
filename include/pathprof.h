/* Progress points for `pathprof causal`. In any other run, each costs a load and a branch.
 *
 *   PATHPROF_PROGRESS;                  one unit of work is done; named after its file and line
 *   PATHPROF_PROGRESS_NAMED("frames");  the same, with a name that several places can share
 *   PATHPROF_BEGIN("request");          a request arrives...
 *   PATHPROF_END("request");            ...and is done, on any thread: measures latency
 *
 * Each place looks its name up once. There is nothing to link, except -ldl before glibc 2.34.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef PATHPROF_H
#define PATHPROF_H

#if defined(__linux__) && defined(__GNUC__)

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

/* Spares users who ask for strict warnings from what C and C++ cannot spell alike. */
#pragma GCC system_header

/* Sets *cache to the point's counter, or to `cache` itself if nobody is counting. */
__attribute__((cold, noinline, unused, no_profile_instrument_function)) static void *
pathprof_find_counter_(void **cache, int kind, const char *name) {
  union {
    void *address;
    void *(*call)(int, const char *);
  } find;
  void *counter = 0;
  int saved_errno = errno;
  find.address = dlsym(0 /* RTLD_DEFAULT */, "_coz_get_counter");
  if (find.address)
    counter = find.call(kind, name);
  else
    (void)dlerror();
  if (!counter)
    counter = (void *)cache;
  __atomic_store_n(cache, counter, __ATOMIC_RELEASE);
  errno = saved_errno;
  return counter;
}

#define PATHPROF_VISIT_(kind, name)                                                                \
  do {                                                                                             \
    static void *pathprof_cache_;                                                                  \
    void *pathprof_counter_ = __atomic_load_n(&pathprof_cache_, __ATOMIC_ACQUIRE);                 \
    if (pathprof_counter_ != &pathprof_cache_) {                                                   \
      if (!pathprof_counter_)                                                                      \
        pathprof_counter_ = pathprof_find_counter_(&pathprof_cache_, kind, name);                  \
      if (pathprof_counter_ != &pathprof_cache_)                                                   \
        (void)__atomic_fetch_add((size_t *)pathprof_counter_, 1, __ATOMIC_RELAXED);                \
    }                                                                                              \
  } while (0)

#else
#define PATHPROF_VISIT_(kind, name) ((void)0)
#endif

#define PATHPROF_QUOTE_(text) #text
#define PATHPROF_PLACE_(line) __FILE__ ":" PATHPROF_QUOTE_(line)

#define PATHPROF_PROGRESS PATHPROF_VISIT_(1, PATHPROF_PLACE_(__LINE__))
#define PATHPROF_PROGRESS_NAMED(name) PATHPROF_VISIT_(1, name)
#define PATHPROF_BEGIN(name) PATHPROF_VISIT_(2, name)
#define PATHPROF_END(name) PATHPROF_VISIT_(3, name)

#endif
