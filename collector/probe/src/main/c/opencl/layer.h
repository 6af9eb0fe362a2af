/* The OpenCL loader layer. It needs no OpenCL header: every argument of the calls that it wraps
 * travels as one machine word, and a test holds these numbers against the Khronos headers. */
#ifndef PERFQUET_OPENCL_LAYER_H
#define PERFQUET_OPENCL_LAYER_H

#include "../gpu.h"

typedef uintptr_t word;

/* Places in the dispatch table of the functions other than enqueues. */
#define PQ_CL_FUNCTIONS(X)                                                                             \
  X(GetDeviceInfo, 3) X(CreateCommandQueue, 9) X(RetainCommandQueue, 10) X(ReleaseCommandQueue, 11)    \
  X(GetCommandQueueInfo, 12) X(GetKernelInfo, 39) X(WaitForEvents, 41) X(GetEventInfo, 42)             \
  X(RetainEvent, 43) X(ReleaseEvent, 44) X(GetEventProfilingInfo, 45) X(Finish, 47)                    \
  X(SetEventCallback, 81) X(CreateUserEvent, 84) X(CreateCommandQueueWithProperties, 123)

/* Name, place, number of arguments, kind, and which arguments are the event, the blocking flag and
 * the size in bytes (0 for none). A map returns a pointer, and its status in its last argument. */
#define PQ_CL_ENQUEUES(X)                                                                      \
  X(ReadBuffer, 48, 9, PQ_COPY, 8, 2, 4) X(WriteBuffer, 49, 9, PQ_COPY, 8, 2, 4)               \
  X(CopyBuffer, 50, 9, PQ_COPY, 8, 0, 5) X(ReadImage, 51, 11, PQ_COPY, 10, 2, 0)               \
  X(WriteImage, 52, 11, PQ_COPY, 10, 2, 0) X(CopyImage, 53, 9, PQ_COPY, 8, 0, 0)               \
  X(CopyImageToBuffer, 54, 9, PQ_COPY, 8, 0, 0) X(CopyBufferToImage, 55, 9, PQ_COPY, 8, 0, 0)  \
  X(MapBuffer, 56, 10, PQ_COPY, 8, 2, 5) X(MapImage, 57, 12, PQ_COPY, 10, 2, 0)                \
  X(UnmapMemObject, 58, 6, PQ_COPY, 5, 0, 0) X(NDRangeKernel, 59, 9, PQ_KERNEL, 8, 0, 0)       \
  X(Task, 60, 5, PQ_KERNEL, 4, 0, 0) X(NativeKernel, 61, 10, PQ_KERNEL, 9, 0, 0)               \
  X(Marker, 62, 2, NO_WORK, 1, 0, 0) X(AcquireGLObjects, 72, 6, NO_WORK, 5, 0, 0)              \
  X(ReleaseGLObjects, 73, 6, NO_WORK, 5, 0, 0) X(ReadBufferRect, 86, 14, PQ_COPY, 13, 2, 0)    \
  X(WriteBufferRect, 87, 14, PQ_COPY, 13, 2, 0) X(CopyBufferRect, 88, 13, PQ_COPY, 12, 0, 0)   \
  X(FillBuffer, 102, 9, PQ_FILL, 8, 0, 5) X(FillImage, 103, 8, PQ_FILL, 7, 0, 0)               \
  X(MigrateMemObjects, 104, 7, PQ_COPY, 6, 0, 0) X(MarkerWithWaitList, 105, 4, NO_WORK, 3, 0, 0) \
  X(BarrierWithWaitList, 106, 4, NO_WORK, 3, 0, 0) X(SVMFree, 128, 8, NO_WORK, 7, 0, 0)        \
  X(SVMMemcpy, 129, 8, PQ_COPY, 7, 1, 4) X(SVMMemFill, 130, 8, PQ_FILL, 7, 0, 4)               \
  X(SVMMap, 131, 8, PQ_COPY, 7, 1, 4) X(SVMUnmap, 132, 5, PQ_COPY, 4, 0, 0)                    \
  X(SVMMigrateMem, 139, 8, PQ_COPY, 7, 0, 0)

#define PQ_CL_CONSTANTS(X)                                                                            \
  X(COMPLETE, 0) X(RUNNING, 1) X(PROFILING_INFO_NOT_AVAILABLE, -7) X(INVALID_VALUE, -30)              \
  X(QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1) X(QUEUE_PROFILING_ENABLE, 2) X(QUEUE_ON_DEVICE, 4)        \
  X(DEVICE_NAME, 0x102B) X(DRIVER_VERSION, 0x102D) X(DEVICE_UUID_KHR, 0x106A)                         \
  X(QUEUE_PROPERTIES, 0x1093) X(QUEUE_PROPERTIES_ARRAY, 0x1098) X(KERNEL_FUNCTION_NAME, 0x1190)       \
  X(EVENT_COMMAND_QUEUE, 0x11D0) X(EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)                            \
  X(PROFILING_COMMAND_QUEUED, 0x1280) X(PROFILING_COMMAND_START, 0x1282) X(PROFILING_COMMAND_END, 0x1283) \
  X(LAYER_API_VERSION, 0x4240) X(LAYER_API_VERSION_100, 100)

#define PQ_CL_SLOT(name, slot, ...) SLOT_##name = slot,
#define PQ_CL_CONSTANT(name, value) OCL_##name = value,
enum { PQ_CL_FUNCTIONS(PQ_CL_SLOT) PQ_CL_ENQUEUES(PQ_CL_SLOT) PQ_CL_CONSTANTS(PQ_CL_CONSTANT) SLOTS = 149 };

/* The next layer, or the loader. */
extern void *pq_cl_next[SLOTS];

static inline word pq_cl_call(int slot, word a, word b, word c, word d, word e) {
  return ((word(*)(word, word, word, word, word))pq_cl_next[slot])(a, b, c, d, e);
}

static inline int32_t pq_cl_info(int slot, word object, uint32_t what, size_t size, void *value) {
  return pq_cl_call(slot, object, what, size, (word)value, 0);
}

struct pq_cl_queue {
  uint32_t stream; /* 0 for a queue that the layer does not know */
  int32_t device;
  bool unordered;
};

struct pq_cl_queue pq_cl_find_queue(word queue);

/* Puts the wrappers of the calls that make, release and describe queues in the table. */
void pq_cl_wrap_queues(void **table);

/* Watching: a kernel is listed from its launch until its event completes. */
struct pq_cl_watched;
struct pq_cl_watched *pq_cl_watch(word event, uint32_t correlation, struct pq_cl_queue queue, word token);

/* Returns the token. */
word pq_cl_unwatch(struct pq_cl_watched *watched);

#endif
