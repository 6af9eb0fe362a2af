/* What each of the driver's functions means to the probe. */
#ifndef PERFQUET_CUDA_FUNCTIONS_H
#define PERFQUET_CUDA_FUNCTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* The order matters: up to OLD_LAUNCH a call gives the device work, and up to ENQUEUE it puts something in a stream. */
enum pq_action {
  IGNORE, LAUNCH, LAUNCH_EX, LAUNCH_GRAPH, COPY, FILL, OLD_LAUNCH, ENQUEUE, WAIT, WAIT_STREAM, WAIT_GIVEN_CONTEXT, WAIT_CONTEXT,
  FREE, BEGIN_CAPTURE, END_CAPTURE, MAKE_STREAM, DESTROY_STREAM, MAKE_EVENT, DESTROY_EVENT, DESTROY_CONTEXT, UNLOAD
};

enum pq_waits { NEVER, SOMETIMES, ALWAYS };

enum { NULL_STREAM = -1, UNKNOWN_STREAM = -2 };

struct pq_cuda_function {
  uint8_t action, waits;
  int8_t stream_at; /* of a copy, a fill or ENQUEUE: where among its arguments, or one of the two above */
  bool per_thread;  /* whether its null stream is the thread's own */
  char name[44];
};

/* Takes CUPTI's name for it, such as cuMemcpyDtoHAsync_v2_ptsz. */
struct pq_cuda_function pq_cuda_function_named(const char *name);

#endif
