// Threads and child processes that each run one function.
#pragma once

#include <assert.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static inline pthread_t start_thread(void *(*work)(void *), void *argument) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  assert(pthread_create(&thread, &attributes, work, argument) == 0);
  pthread_attr_destroy(&attributes);
  return thread;
}

static inline void in_thread(void *(*work)(void *)) { pthread_join(start_thread(work, 0), 0); }

static inline pid_t start_child(void *(*work)(void *)) {
  pid_t child = fork();
  assert(child >= 0);
  if (child == 0) {
    work(0);
    _exit(0);
  }
  return child;
}

static inline void await_success(pid_t child) {
  int status;
  assert(waitpid(child, &status, 0) == child && status == 0);
}
