/* A game loop: one thread moves particles while the other shades the screen. */
#include <math.h>
#include <pathprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 230000, PIXELS = 400000 };

static pthread_barrier_t frame_done;
static float position[PARTICLES], light[PIXELS];
static int frames;

/* The two changes that one might make. Each trades some accuracy for speed. */
#ifdef FAST_MOVE
#define DRAG(x) (1 / (1 + (x) * (x)))
#else
#define DRAG(x) cosf(x)
#endif
#ifdef FAST_GLOSS
#define GLOSS(angle, dim) (sinf(angle) / (1 + (dim)))
#else
#define GLOSS(angle, dim) (powf(1.5f + sinf(angle), 2.2f) * expf(-(dim)))
#endif

__attribute__((noinline)) static void move(float time) {
  for (int i = 0; i < PARTICLES; i++)
    position[i] += sinf(time + i % 100) * DRAG(position[i]);
}

__attribute__((noinline)) static void shade(float time) {
  for (int i = 0; i < PIXELS; i++) {
    float value = light[i];
    if (i % 8 == 0) /* A glossy pixel. */
      value += GLOSS(time + value, value);
    light[i] = logf(2 + value);
  }
}

static void *physics(void *unused) {
  for (int frame = 0; frame < frames; frame++) {
    move(frame % 60);
    pthread_barrier_wait(&frame_done);
  }
  return unused;
}

int main(int argc, char **argv) {
  frames = argc > 1 ? atoi(argv[1]) : 4000;
  pthread_t thread;
  pthread_barrier_init(&frame_done, NULL, 2);
  pthread_create(&thread, NULL, physics, NULL);
  for (int frame = 0; frame < frames; frame++) {
    shade(frame % 60);
    pthread_barrier_wait(&frame_done);
    PATHPROF_PROGRESS_NAMED("frame");
  }
  pthread_join(thread, NULL);
  printf("%f %f\n", position[1], light[8]);
}
