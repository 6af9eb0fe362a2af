/* Prints the median cost in ns of a launch on the stand-in driver. Each burst is queued behind a
 * sleeping kernel, so that the stand-in's own thread is not in the way. */
#include <unistd.h>

#include "../../cli/src/test/c/standin-cuda.h"
#include "bursts.h"

/* With its two events each, a burst must fit the stream. */
enum { BURSTS = 401, BURST = 300 };

int cuptiActivityFlushAll(unsigned flags);

int main(void) {
  static const struct kernel gate = {"gate", 5000}, kernels[] = {{"add", 0}, {"mul", 0}, {"gemm", 0}};
  long costs[BURSTS];
  if (cuInit(0) != 0) return 1;
  for (int burst = 0; burst < BURSTS; burst++) {
    cuLaunchKernel(&gate, 1);
    usleep(500);
    long start_ns = now_ns();
    for (int i = 0; i < BURST; i++) cuLaunchKernel(&kernels[i % 3], 1);
    costs[burst] = now_ns() - start_ns;
    cuStreamSynchronize(1);
    cuptiActivityFlushAll(0); /* as the real one hands back full buffers unasked */
  }
  print_median(costs, BURSTS, BURST);
}
