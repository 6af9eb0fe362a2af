/* The least that tracing through CUPTI can cost: it asks for kernels, copies and fills, and throws
 * them away. The driver loads it from CUDA_INJECTION64_PATH. */
#include "../../collector/probe/src/main/c/cuda/load.c"

enum { BUFFER_BYTES = 1 << 20 };

static void lend(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = malloc(*size = BUFFER_BYTES);
  *most_records = 0;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
static void discard(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) { free(buffer); }

int InitializeInjection(void) {
  if (!pq_cuda_load() || pq_cuda.cuptiActivityRegisterCallbacks(lend, discard) || pq_cuda.cuptiActivityEnable(PQ_ACTIVITY_KERNEL) ||
      pq_cuda.cuptiActivityEnable(PQ_ACTIVITY_COPY) || pq_cuda.cuptiActivityEnable(PQ_ACTIVITY_FILL)) {
    fputs("CUPTI did not start, so there is no floor to measure\n", stderr);
    exit(1);
  }
  return 1;
}
