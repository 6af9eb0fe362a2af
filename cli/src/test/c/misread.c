/* Reports a guarded read of argv[1] between reads of 100 and 200 by read(2), as the probe would. */
#include <perfquet.h>
#include <stdlib.h>

#include "../../../../collector/probe/src/main/c/probe.h"

int main(int argc, char **argv) {
  perfquet_begin("step");
  struct pq_check *check = argc == 2 ? pq_reserve(pq_thread(), PQ_CHECK, sizeof *check, 0) : NULL;
  if (!check) return 1;
  *check = (struct pq_check){check->record, .before = 100, .guarded = atol(argv[1]), .after = 200};
  check->record.time_ns = pq_now_ns();
  pq_commit(pq_thread());
  perfquet_end();
}
