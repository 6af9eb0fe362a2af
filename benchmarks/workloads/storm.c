/* Page faults 12 calls deep, or context switches, at a set rate: storm faults|switches PER_SECOND SECONDS */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bursts.h"

enum { BURST = 100 };

static long per_second, start_ns, total;
static atomic_long done;

static void keep_pace(long steps) {
  done += steps;
  while ((now_ns() - start_ns) / 1e9 * per_second < done) continue;
}

__attribute__((noinline)) static void touch(volatile char *page, int depth) {
  if (depth) touch(page, depth - 1);
  *page = 1;
}

static void fault(void) {
  long size = sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, BURST * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (; done < total; keep_pace(BURST)) {
    for (int i = 0; i < BURST; i++) touch(pages + i * size, 12);
    madvise(pages, BURST * size, MADV_DONTNEED);
  }
}

static void *yield(void *unused) {
  for (; done < total; keep_pace(1)) sched_yield();
  return unused;
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  per_second = atol(argv[2]);
  total = per_second * atol(argv[3]);
  start_ns = now_ns();
  if (!strcmp(argv[1], "faults")) return fault(), 0;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  pthread_t other;
  if (sched_setaffinity(0, sizeof one, &one) || pthread_create(&other, NULL, yield, NULL)) return 1;
  yield(NULL);
  return pthread_join(other, NULL);
}
