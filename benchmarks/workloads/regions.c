/* Prints the median cost in ns of an empty region, or with an argument of two bare reads. It works
 * in bursts that fit the ring, so that no region takes the cheaper path of being dropped. */
#include <linux/perf_event.h>
#include <perfquet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { BURSTS = 41, BURST = 5000 };

static long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int ascending(const void *a, const void *b) { return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b); }

int main(int argc, char **argv __attribute__((unused))) {
  struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .config = PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = 1};
  int counter = argc > 1 ? syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0) : -1;
  long value, costs[BURSTS];
  for (int burst = 0; burst < BURSTS; burst++) {
    long start_ns = now_ns();
    for (int i = 0; argc > 1 && i < 2 * BURST; i++)
      if (read(counter, &value, sizeof value) != sizeof value) return 1;
    for (int i = 0; argc == 1 && i < BURST; i++) perfquet_begin("step"), perfquet_end();
    costs[burst] = now_ns() - start_ns;
    usleep(40000);
  }
  qsort(costs, BURSTS, sizeof *costs, ascending);
  printf("%f\n", costs[BURSTS / 2] / (double)BURST);
}
