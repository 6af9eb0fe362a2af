/* For workloads that time themselves in bursts. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline int ascending(const void *a, const void *b) { return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b); }

/* Prints the cost of one step in the median burst. */
static inline void print_median(long *costs, int bursts, int steps) {
  qsort(costs, bursts, sizeof *costs, ascending);
  printf("%f\n", costs[bursts / 2] / (double)steps);
}
