/* Fixed work in call stacks 4 to 19 deep: calls ROUNDS THREADS. It prints its own wall time, so
 * that a recorder's start and finish are left out of the slowdown. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef uint64_t step(uint64_t state, int depth);
static step *const steps[16];
static long rounds;

#define STEP(n)                                                              \
  __attribute__((noinline)) static uint64_t step##n(uint64_t x, int depth) { \
    for (int i = 0; i < 40 + 10 * n; i++) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9u + n; \
    return depth == 0 ? x : steps[(n + 1 + (x >> 63)) % 16](x, depth - 1) + 1; \
  }
STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)
STEP(8) STEP(9) STEP(10) STEP(11) STEP(12) STEP(13) STEP(14) STEP(15)

static step *const steps[16] = {step0, step1, step2,  step3,  step4,  step5,  step6,  step7,
                                step8, step9, step10, step11, step12, step13, step14, step15};

static void *work(void *seed) {
  uint64_t x = (uintptr_t)seed;
  for (long i = 0; i < rounds; i++) x = step0(x, 4 + (x >> 60));
  return (void *)(uintptr_t)x;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  rounds = atol(argv[1]);
  int count = atoi(argv[2]);
  pthread_t threads[count];
  double start = now();
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, (void *)(i + 1L));
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  printf("%f\n", now() - start);
  return 0;
}
