/* The demo's workload. Its planted problem: two busy threads are pinned to the same CPU, so each
 * waits for the other half of the time. An argument sets each thread's CPU time in milliseconds. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define WORK __attribute__((noinline))

static long budget_ms = 600;
static volatile uint64_t sink;

static int in_budget(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1000 + used.tv_nsec / 1000000 < budget_ms;
}

WORK static void hash_block(void) {
  for (int i = 0; i < 200000; i++) sink = sink * 1099511628211u ^ i;
}

WORK static void encode_frame(void) {
  for (int i = 0; i < 300000; i++) sink += (sink >> 3) + i;
}

WORK static void filter_frame(void) {
  for (int i = 0; i < 100000; i++) sink += (sink >> 5) ^ i;
}

static void *run_indexer(void *unused) {
  pthread_setname_np(pthread_self(), "indexer");
  while (in_budget()) hash_block();
  return unused;
}

static void *run_encoder(void *unused) {
  pthread_setname_np(pthread_self(), "encoder");
  while (in_budget()) {
    filter_frame();
    encode_frame();
  }
  return unused;
}

int main(int argc, char **argv) {
  if (argc > 1) budget_ms = atol(argv[1]);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  if (sched_setaffinity(0, sizeof one, &one) != 0) return 1;

  pthread_t indexer, encoder;
  if (pthread_create(&indexer, NULL, run_indexer, NULL) != 0) return 1;
  if (pthread_create(&encoder, NULL, run_encoder, NULL) != 0) return 1;
  pthread_join(indexer, NULL);
  pthread_join(encoder, NULL);
  return 0;
}
