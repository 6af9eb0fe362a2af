/* Finds the numbers by which CUPTI's records will name a call's device and stream. */
#include "cuda.h"

static _Atomic unsigned destroyed = 1; /* outdates what threads remember */

void pq_cuda_forget_places(void) { destroyed++; }

int32_t pq_cuda_device_of(void *context) {
  static __thread struct {
    void *context;
    unsigned stamp;
    int32_t device;
  } last;
  if (last.context != context || last.stamp != destroyed) {
    last = (__typeof__(last)){context, destroyed, -1};
    if (pq_cuda.cuptiGetDeviceId(context, (uint32_t *)&last.device) != 0) last.device = -1;
  }
  return last.device;
}

/* CUPTI refuses a stream that is not the context's. A thread may use one, even on another device. */
static struct pq_cuda_place find(void *context, void *stream, bool per_thread) {
  uint32_t id = 0;
  if (pq_cuda.cuptiGetStreamIdEx(context, stream, per_thread, &id) != 0) {
    pq_cuda_inside = true;
    int error = (uintptr_t)stream > PQ_STREAM_PER_THREAD ? pq_cuda.cuStreamGetCtx(stream, &context) : 0;
    pq_cuda_inside = false;
    if (error) return PQ_NOWHERE;
    if (pq_cuda.cuptiGetStreamIdEx(context, stream, per_thread, &id) != 0) id = 0;
  }
  return (struct pq_cuda_place){context, pq_cuda_device_of(context), id};
}

struct pq_cuda_place pq_cuda_locate(void *context, void *stream, bool per_thread) {
  static __thread struct {
    void *context, *stream;
    unsigned stamp;
    struct pq_cuda_place place;
  } last;
  unsigned stamp = 2 * destroyed + per_thread;
  if (last.context != context || last.stream != stream || last.stamp != stamp || !last.place.stream)
    last = (__typeof__(last)){context, stream, stamp, find(context, stream, per_thread)};
  return last.place;
}
