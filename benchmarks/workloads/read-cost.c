/* For a machine with a PMU: prints the user instructions that one guarded read takes, and one PAPI_read. */
#include "../../collector/probe/src/main/c/counters.c"
#include "papi.h"
#include <stdio.h>

enum { READS = 1000, USER_ONLY = 1 << 5 | 1 << 6, USER_ACCESS = 2 };

int main(void) {
  static struct pq_encoding instructions = {.config = {PERF_COUNT_HW_INSTRUCTIONS, USER_ACCESS}, .flags = USER_ONLY};
  static struct pq_counters ours;
  struct pq_reading first, last;
  pq_counters_open(&ours, &instructions, 1, 0);
  pq_counters_read(&ours, &first, false);
  for (int i = 0; i < READS; i++) pq_counters_read(&ours, &last, false);
  if (last.method == PQ_RDPMC) printf("guarded %ld\n", (last.value - first.value) / READS);

  int set = PAPI_NULL;
  long long value;
  if (PAPI_library_init(PAPI_VER_CURRENT) < 0 || PAPI_create_eventset(&set) || PAPI_add_named_event(set, "perf::INSTRUCTIONS") || PAPI_start(set)) return 0;
  PAPI_read(set, &value);
  pq_counters_read(&ours, &first, false);
  for (int i = 0; i < READS; i++) PAPI_read(set, &value);
  pq_counters_read(&ours, &last, false);
  printf("papi %ld\n", (last.value - first.value) / READS);
}
