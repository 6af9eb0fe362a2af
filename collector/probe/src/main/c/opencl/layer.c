/* Times each enqueue by its event, and each call that waits. */
#include "layer.h"

enum { NO_WORK = 255, MOST_ARGUMENTS = 14 };

void *pq_cl_next[SLOTS];

static _Atomic uint32_t launches;

/* The token is the correlation id above the launch call's length, so that nothing is allocated. */
static void on_complete(word event, int32_t status, word token) {
  struct pq_op op = {.correlation = token >> 32, .call_ns = token, .api = PQ_OPENCL, .device = -1, .flags = PQ_DEVICE_CLOCK,
                     .status = status == OCL_COMPLETE ? PQ_COMPLETE : PQ_FAILED};
  int64_t queued = 0, start = 0, end = 0;
  if (status == OCL_COMPLETE) {
    pq_cl_info(SLOT_GetEventProfilingInfo, event, OCL_PROFILING_COMMAND_QUEUED, 8, &queued);
    pq_cl_info(SLOT_GetEventProfilingInfo, event, OCL_PROFILING_COMMAND_START, 8, &start);
    pq_cl_info(SLOT_GetEventProfilingInfo, event, OCL_PROFILING_COMMAND_END, 8, &end);
  }
  pq_write_done(pq_thread(), &op, NULL, queued, start, end);
}

static void on_watched_complete(word event, int32_t status, struct pq_cl_watched *watched) {
  on_complete(event, status, pq_cl_unwatch(watched));
}

static void describe_range(struct pq_op *op, uint32_t dimensions, const size_t *global, const size_t *local) {
  for (uint32_t i = 0; i < 3 && global && dimensions <= 3; i++) {
    size_t group = local && i < dimensions && local[i] ? local[i] : 1;
    op->grid[i] = i < dimensions ? (global[i] + group - 1) / group : 1;
    op->block[i] = local ? group : 0;
  }
}

struct enqueue {
  const char *name;
  int slot, arguments, kind, event, blocking, bytes;
};

static void describe(const struct enqueue *call, const word *a, struct pq_op *op) {
  const size_t *rectangle = call->slot >= SLOT_ReadBufferRect && call->slot <= SLOT_CopyBufferRect ? (size_t *)a[5] : NULL;
  op->bytes = call->bytes ? a[call->bytes] : rectangle ? rectangle[0] * rectangle[1] * rectangle[2] : 0;
  if (call->slot == SLOT_NDRangeKernel) describe_range(op, a[2], (size_t *)a[4], (size_t *)a[5]);
}

static inline word forward(int slot, const word *a) {
  typedef word function(word, word, word, word, word, word, word, word, word, word, word, word, word, word);
  return ((function *)pq_cl_next[slot])(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
}

static word enqueue(const struct enqueue *call, word *a) {
  word *programs_event = (word *)a[call->event], own_event = 0;
  struct pq_cl_queue queue = call->kind == NO_WORK ? (struct pq_cl_queue){0} : pq_cl_find_queue(a[0]);
  if (!queue.stream) {
    word result = forward(call->slot, a);
    if (programs_event && call->kind == NO_WORK && (int32_t)result == 0) pq_count_object(PQ_EVENTS_MADE);
    return result;
  }

  struct pq_op op = {.correlation = ++launches, .api = PQ_OPENCL, .kind = call->kind, .device = queue.device,
                     .stream = queue.stream, .flags = queue.unordered ? PQ_UNORDERED : 0};
  char kernel[1024];
  bool named = (call->slot == SLOT_NDRangeKernel || call->slot == SLOT_Task) &&
               pq_cl_info(SLOT_GetKernelInfo, a[1], OCL_KERNEL_FUNCTION_NAME, sizeof kernel, kernel) == 0;
  const char *name = named ? kernel : call->name;
  op.name = pq_name_key(name);
  describe(call, a, &op);

  bool is_map = call->slot == SLOT_MapBuffer || call->slot == SLOT_MapImage;
  int32_t map_status = 0;
  if (is_map && !a[call->arguments - 1]) a[call->arguments - 1] = (word)&map_status;
  if (!programs_event) a[call->event] = (word)&own_event;

  bool waiting = call->blocking && (uint32_t)a[call->blocking] && pq_begin_wait(PQ_OPENCL, call->name, queue.device, queue.stream);
  int64_t launch_ns = pq_now_ns();
  pq_write_launch(&op, name, launch_ns);
  word result = forward(call->slot, a);
  uint64_t call_ns = pq_now_ns() - launch_ns;
  if (waiting) pq_end_wait(PQ_WAITED);

  if ((is_map ? *(int32_t *)a[call->arguments - 1] : (int32_t)result) != 0) {
    op.status = PQ_REFUSED;
    pq_write_done(pq_thread(), &op, name, 0, 0, 0);
    return result;
  }
  word event = programs_event ? *programs_event : own_event;
  word token = (word)op.correlation << 32 | (call_ns < UINT32_MAX ? call_ns : UINT32_MAX);
  struct pq_cl_watched *watched = call->kind == PQ_KERNEL && pq_watching() ? pq_cl_watch(event, op.correlation, queue, token) : NULL;
  /* An event outlives its callbacks, so the layer holds no reference that the program could see. */
  if ((int32_t)pq_cl_call(SLOT_SetEventCallback, event, OCL_COMPLETE, watched ? (word)on_watched_complete : (word)on_complete,
                          watched ? (word)watched : token, 0) != 0) {
    if (watched) pq_cl_unwatch(watched);
    pq_write_done(pq_thread(), &op, name, 0, 0, 0);
  }
  if (programs_event) pq_count_object(PQ_EVENTS_MADE);
  else pq_cl_call(SLOT_ReleaseEvent, event, 0, 0, 0, 0);
  return result;
}

#define WORDS_2(w) w a0, w a1
#define WORDS_4(w) WORDS_2(w), w a2, w a3
#define WORDS_5(w) WORDS_4(w), w a4
#define WORDS_6(w) WORDS_5(w), w a5
#define WORDS_7(w) WORDS_6(w), w a6
#define WORDS_8(w) WORDS_7(w), w a7
#define WORDS_9(w) WORDS_8(w), w a8
#define WORDS_10(w) WORDS_9(w), w a9
#define WORDS_11(w) WORDS_10(w), w a10
#define WORDS_12(w) WORDS_11(w), w a11
#define WORDS_13(w) WORDS_12(w), w a12
#define WORDS_14(w) WORDS_13(w), w a13

#define WRAPPER(name, slot, arguments, ...)                                               \
  static word enqueue_##name(WORDS_##arguments(word)) {                                   \
    static const struct enqueue call = {"clEnqueue" #name, slot, arguments, __VA_ARGS__}; \
    return enqueue(&call, (word[MOST_ARGUMENTS]){WORDS_##arguments()});                   \
  }
PQ_CL_ENQUEUES(WRAPPER)

static word await(int slot, const char *name, struct pq_cl_queue queue, word a, word b) {
  bool waiting = pq_begin_wait(PQ_OPENCL, name, queue.stream ? queue.device : -1, queue.stream);
  word result = pq_cl_call(slot, a, b, 0, 0, 0);
  if (waiting) pq_end_wait(PQ_WAITED);
  return result;
}

static word finish(word queue) { return await(SLOT_Finish, "clFinish", pq_cl_find_queue(queue), queue, 0); }

static word wait_for_events(word count, word events) {
  return await(SLOT_WaitForEvents, "clWaitForEvents", (struct pq_cl_queue){0}, count, events);
}

static word counted(int slot, word event, enum pq_tally tally) {
  word result = pq_cl_call(slot, event, 0, 0, 0, 0);
  if ((int32_t)result == 0) pq_count_object(tally);
  return result;
}

static word retain_event(word event) { return counted(SLOT_RetainEvent, event, PQ_EVENTS_MADE); }

static word release_event(word event) { return counted(SLOT_ReleaseEvent, event, PQ_EVENTS_RELEASED); }

static word create_user_event(word context, word status) {
  word event = pq_cl_call(SLOT_CreateUserEvent, context, status, 0, 0, 0);
  if (event) pq_count_object(PQ_EVENTS_MADE);
  return event;
}

PQ_SHARED int32_t clGetLayerInfo(uint32_t what, size_t size, void *value, size_t *size_out) {
  if (what != OCL_LAYER_API_VERSION || (value && size < sizeof(uint32_t))) return OCL_INVALID_VALUE;
  if (value) *(uint32_t *)value = OCL_LAYER_API_VERSION_100;
  if (size_out) *size_out = sizeof(uint32_t);
  return 0;
}

PQ_SHARED int32_t clInitLayer(uint32_t count, void *const *next, uint32_t *count_out, void *const **table_out) {
  static void *table[SLOTS];
  if (!next || !count_out || !table_out || count <= SLOT_BarrierWithWaitList || pq_cl_next[SLOT_Finish]) return OCL_INVALID_VALUE;
  *count_out = count < SLOTS ? count : SLOTS;
  *table_out = table;
  memcpy(pq_cl_next, next, *count_out * sizeof *next);
  /* The loader passes a null entry through. */
  if (!pq_config) return 0;
#define INSTALL(name, slot, ...) table[slot] = enqueue_##name;
  PQ_CL_ENQUEUES(INSTALL)
  table[SLOT_Finish] = finish;
  table[SLOT_WaitForEvents] = wait_for_events;
  table[SLOT_RetainEvent] = retain_event;
  table[SLOT_ReleaseEvent] = release_event;
  table[SLOT_CreateUserEvent] = create_user_event;
  pq_cl_wrap_queues(table);
  return 0;
}

/* The Khronos loader asks for this one instead. */
PQ_SHARED int32_t clInitLayerWithProperties(uint32_t count, void *const *next, uint32_t *count_out, void *const **table_out,
                                            const void *properties) {
  (void)properties;
  return clInitLayer(count, next, count_out, table_out);
}
