/* Prints the median cost in ns of an empty region. It works in bursts that fit the ring, so that no
 * region takes the cheaper path of being dropped. With -DPAPI it times a region's two PAPI_reads. */
#include <unistd.h>

#include "bursts.h"

#ifdef PAPI
#include <papi.h>
static int set = PAPI_NULL;
static long long first, last;
#define PREPARE() (PAPI_library_init(PAPI_VER_CURRENT) < 0 || PAPI_create_eventset(&set) || PAPI_add_named_event(set, "perf::TASK-CLOCK") || PAPI_start(set))
#define REGION() if (PAPI_read(set, &first) || PAPI_read(set, &last)) return 1
#else
#include <perfquet.h>
#define PREPARE() 0
#define REGION() perfquet_begin("step"), perfquet_end()
#endif

enum { BURSTS = 41, BURST = 5000 };

int main(void) {
  long costs[BURSTS];
  if (PREPARE()) return fputs("PAPI cannot count task-clock here\n", stderr), 1;
  for (int burst = 0; burst < BURSTS; burst++) {
    long start_ns = now_ns();
    for (int i = 0; i < BURST; i++) REGION();
    costs[burst] = now_ns() - start_ns;
    usleep(40000);
  }
  print_median(costs, BURSTS, BURST);
}
