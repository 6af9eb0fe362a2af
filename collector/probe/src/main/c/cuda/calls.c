/* Hears of launches and waits as the program makes them, by callbacks on the driver's functions. */
#include <fnmatch.h>
#include <stdio.h>

#include "cuda.h"

enum { MOST_CALLBACKS = 2048 };

enum action {
  IGNORE, LAUNCH, LAUNCH_EX, LAUNCH_GRAPH, COPY, BLOCKING_COPY, FILL, ENQUEUE, WAIT, WAIT_STREAM, WAIT_GIVEN_CONTEXT, WAIT_CONTEXT,
  BEGIN_CAPTURE, END_CAPTURE, MAKE_STREAM, DESTROY_STREAM, MAKE_EVENT, DESTROY_EVENT, DESTROY_CONTEXT, UNLOAD
};

/* Callback numbers differ between versions, so functions are chosen by name. The first match holds. */
static const struct {
  const char *pattern;
  enum action action;
} actions[] = {
    {"cuLaunchKernelEx*", LAUNCH_EX},  {"cuLaunchKernel*", LAUNCH},           {"cuLaunchCooperativeKernelMulti*", IGNORE},
    {"cuLaunchCooperativeKernel*", LAUNCH}, {"cuGraphLaunch*", LAUNCH_GRAPH}, {"cuMemcpy*Async*", COPY},
    {"cuMemcpyHtoD*", BLOCKING_COPY},  {"cuCtxSynchronize_v2", WAIT_GIVEN_CONTEXT},
    {"cuStreamWait*", ENQUEUE},        {"cuLaunchHostFunc*", ENQUEUE},        {"cuStreamAddCallback*", ENQUEUE},
    {"cuStreamBatchMemOp*", ENQUEUE},  {"cuWaitExternalSemaphores*", ENQUEUE}, {"cuMemPrefetch*", ENQUEUE},
    {"cuMemcpy*toD*", COPY},           {"cuMemcpy*", BLOCKING_COPY},          {"cuMemset*", FILL},
    {"cuStreamSynchronize*", WAIT_STREAM}, {"cuCtxSynchronize*", WAIT_CONTEXT}, {"cuEventSynchronize*", WAIT},
    {"cuStreamBeginCapture*", BEGIN_CAPTURE}, {"cuStreamEndCapture*", END_CAPTURE}, {"cuStreamCreate*", MAKE_STREAM},
    {"cuStreamDestroy*", DESTROY_STREAM}, {"cuEventCreate*", MAKE_EVENT},     {"cuEventDestroy*", DESTROY_EVENT},
    {"cuCtxDestroy*", DESTROY_CONTEXT}, {"cuDevicePrimaryCtxReset*", DESTROY_CONTEXT}, {"cuDevicePrimaryCtxRelease*", DESTROY_CONTEXT},
    {"cuModuleUnload*", UNLOAD},       {"cuLibraryUnload*", UNLOAD},
};

static struct callback {
  uint8_t action;
  bool per_thread; /* whether its null stream is the thread's own */
  char name[46];
} callbacks[MOST_CALLBACKS];

__thread bool pq_cuda_inside;
bool pq_cuda_forked;

static _Atomic int captures;
static _Atomic unsigned destroyed = 1; /* outdates what threads remember of streams */

struct place {
  int32_t device;
  uint32_t stream;
};

static struct place locate(void *context, void *stream, bool per_thread) {
  static __thread struct {
    void *context, *stream;
    unsigned stamp;
    struct place place;
  } last;
  unsigned stamp = 2 * destroyed + per_thread;
  if (last.context != context || last.stream != stream || last.stamp != stamp) {
    last = (__typeof__(last)){context, stream, stamp, {-1, 0}};
    if (pq_cuda.cuptiGetDeviceId(context, (uint32_t *)&last.place.device) != 0) last.place.device = -1;
    if (pq_cuda.cuptiGetStreamIdEx(context, stream, per_thread, &last.place.stream) != 0) last.place.stream = 0;
  }
  return last.place;
}

/* The driver cannot be asked before cuInit has returned, so this waits for the first launch or wait. */
static void begin_work(void) {
  int count = 0, version = 0;
  pq_cuda_inside = true;
  pq_cuda.cuDeviceGetCount(&count);
  pq_cuda.cuDriverGetVersion(&version);
  for (int device = 0; device < count; device++) {
    char name[256] = "", driver[32];
    uint8_t uuid[16];
    pq_cuda.cuDeviceGetName(name, sizeof name, device);
    snprintf(driver, sizeof driver, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    pq_write_device(PQ_CUDA, device, pq_cuda.cuDeviceGetUuid_v2(uuid, device) == 0 ? uuid : NULL, name, driver);
  }
  pq_cuda_inside = false;
  pq_cuda_start_flushing();
}

static void begin_work_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, begin_work);
}

enum fate { RUNS, CAPTURED, UNKNOWN };

/* Other streams go on running beside a capture, and a stream can join one with no call that says so. */
static enum fate fate_in(void *stream) {
  if (captures == 0 && !pq_watching(PQ_CUDA)) return RUNS;
  int capturing = 0;
  pq_cuda_inside = true;
  int error = pq_cuda.cuStreamIsCapturing(stream, &capturing);
  pq_cuda_inside = false;
  return error ? UNKNOWN : capturing ? CAPTURED : RUNS;
}

static void enter_launch(const struct callback *callback, const struct pq_cupti_call *call) {
  struct pq_op op = {.correlation = call->correlation, .api = PQ_CUDA, .kind = PQ_KERNEL};
  const char *name = call->symbol;
  const uint32_t *shape = NULL;
  void *stream;
  if (callback->action == LAUNCH) {
    const struct pq_launch_arguments *arguments = call->arguments;
    shape = arguments->grid;
    stream = arguments->stream;
  } else if (callback->action == LAUNCH_EX) {
    const struct pq_launch_settings *settings = *(const struct pq_launch_settings *const *)call->arguments;
    if (!settings) return;
    shape = settings->grid;
    stream = settings->stream;
  } else {
    name = callback->name;
    stream = ((void *const *)call->arguments)[1];
    op.flags = PQ_GRAPH;
  }
  void *handle = stream || !callback->per_thread ? stream : (void *)PQ_STREAM_PER_THREAD;
  enum fate fate = fate_in(handle);
  /* It never runs, and an event would be captured with it. */
  if (fate == CAPTURED) return;
  if (fate == UNKNOWN) op.flags |= PQ_TENTATIVE;
  for (int i = 0; shape && i < 3; i++) {
    op.grid[i] = shape[i];
    memcpy(&op.block[i], (const char *)shape + (3 + i) * sizeof *shape, sizeof *shape);
  }
  struct place place = locate(call->context, stream, callback->per_thread);
  op.device = place.device;
  op.stream = place.stream;
  op.name = name ? pq_cuda_name_key(name) : 0;
  pq_write_launch(&op, name, pq_now_ns());
  if (pq_watching(PQ_CUDA))
    *call->scratch = (uintptr_t)(fate == RUNS ? pq_cuda_mark_before(call->context, handle, place.stream, call->correlation) : &pq_cuda_unmarked);
}

static void exit_launch(const struct pq_cupti_call *call) {
  if (*call->scratch) pq_cuda_mark_after((void *)(uintptr_t)*call->scratch, *call->result == 0);
  if (*call->result != 0)
    pq_write_done(pq_thread(), &(struct pq_op){.correlation = call->correlation, .api = PQ_CUDA, .status = PQ_REFUSED}, NULL, 0, 0, 0);
}

static bool enter_wait(const struct callback *callback, const struct pq_cupti_call *call) {
  struct place place = {-1, 0};
  if (callback->action == WAIT_STREAM) place = locate(call->context, *(void *const *)call->arguments, callback->per_thread);
  void *given = callback->action == WAIT_GIVEN_CONTEXT ? *(void *const *)call->arguments : NULL;
  if (callback->action >= WAIT_GIVEN_CONTEXT) place.device = locate(given ? given : call->context, NULL, false).device;
  return pq_begin_wait(PQ_CUDA, callback->name, place.device, place.stream);
}

static void on_enter(const struct callback *callback, const struct pq_cupti_call *call) {
  *call->scratch = 0;
  if (callback->action <= WAIT_CONTEXT) begin_work_once();
  if (callback->action <= ENQUEUE && pq_watching(PQ_CUDA)) pq_cuda_enter_enqueue(call->context);
  switch (callback->action) {
  case LAUNCH: case LAUNCH_EX: case LAUNCH_GRAPH:
    enter_launch(callback, call);
    break;
  case COPY: case FILL: case BLOCKING_COPY:
    if (callback->action == BLOCKING_COPY) *call->scratch = enter_wait(callback, call);
    pq_write_launch(&(struct pq_op){.correlation = call->correlation, .api = PQ_CUDA, .kind = callback->action == FILL ? PQ_FILL : PQ_COPY,
                                    .flags = PQ_TENTATIVE, .device = -1}, NULL, pq_now_ns());
    break;
  case WAIT: case WAIT_STREAM: case WAIT_GIVEN_CONTEXT: case WAIT_CONTEXT:
    *call->scratch = enter_wait(callback, call);
    break;
  case BEGIN_CAPTURE:
    captures++;
    pq_cuda_pause_watching();
    break;
  case DESTROY_CONTEXT:
    pq_cuda_pause_watching();
    break;
  }
}

static void end_capture(void) {
  if (captures > 0) {
    captures--;
    pq_cuda_resume_watching();
  }
}

static void on_exit_from(const struct callback *callback, const struct pq_cupti_call *call) {
  bool succeeded = *call->result == 0;
  switch (callback->action) {
  case LAUNCH: case LAUNCH_EX: case LAUNCH_GRAPH:
    exit_launch(call);
    break;
  case BLOCKING_COPY: case WAIT: case WAIT_STREAM: case WAIT_GIVEN_CONTEXT: case WAIT_CONTEXT:
    if (*call->scratch) pq_end_wait();
    break;
  case BEGIN_CAPTURE:
    if (!succeeded) end_capture();
    break;
  case END_CAPTURE:
    /* After any other error, such as a call from the wrong thread, the capture goes on. */
    if (succeeded || *call->result == PQ_CAPTURE_INVALIDATED || *call->result == PQ_CAPTURE_UNJOINED) end_capture();
    break;
  case MAKE_STREAM: case MAKE_EVENT: case DESTROY_EVENT:
    if (succeeded) pq_count_object(callback->action == MAKE_STREAM ? PQ_QUEUES_MADE : callback->action == MAKE_EVENT ? PQ_EVENTS_MADE : PQ_EVENTS_RELEASED);
    break;
  case DESTROY_STREAM:
    destroyed++;
    if (succeeded) pq_count_object(PQ_QUEUES_RELEASED);
    break;
  case DESTROY_CONTEXT:
    destroyed++;
    pq_cuda_forget_names();
    pq_cuda_resume_watching();
    break;
  case UNLOAD:
    pq_cuda_forget_names();
    break;
  }
  if (callback->action <= ENQUEUE && pq_watching(PQ_CUDA)) pq_cuda_leave_enqueue();
}

static void on_call(void *unused, int domain, uint32_t id, const struct pq_cupti_call *call) {
  (void)unused;
  if (pq_cuda_forked) return;
  /* Releasing a primary context seldom destroys it. This tells when it does. */
  if (domain == PQ_DOMAIN_RESOURCE && id == PQ_CONTEXT_ENDING) pq_cuda_forget_context(*(void *const *)call);
  if (domain != PQ_DOMAIN_DRIVER || id >= MOST_CALLBACKS || pq_cuda_inside) return;
  if (call->site == PQ_SITE_ENTER) on_enter(&callbacks[id], call);
  else on_exit_from(&callbacks[id], call);
}

static int enable_callbacks(void *subscriber) {
  for (uint32_t id = 1; id < MOST_CALLBACKS; id++) {
    const char *name = NULL;
    if (pq_cuda.cuptiGetCallbackName(PQ_DOMAIN_DRIVER, id, &name) != 0 || !name) continue;
    size_t i = 0, count = sizeof actions / sizeof *actions;
    while (i < count && fnmatch(actions[i].pattern, name, 0) != 0) i++;
    if (i == count || actions[i].action == IGNORE || (actions[i].action == ENQUEUE && !pq_watching(PQ_CUDA))) continue;
    callbacks[id].action = actions[i].action;
    callbacks[id].per_thread = strstr(name, "_pt");
    snprintf(callbacks[id].name, sizeof callbacks[id].name, "%.*s", (int)strcspn(name, "_"), name);
    int error = pq_cuda.cuptiEnableCallback(1, subscriber, PQ_DOMAIN_DRIVER, id);
    if (error) return error;
  }
  return pq_watching(PQ_CUDA) ? pq_cuda.cuptiEnableCallback(1, subscriber, PQ_DOMAIN_RESOURCE, PQ_CONTEXT_ENDING) : 0;
}

static void note_fork(void) { pq_cuda_forked = true; }

/* Subscribing comes first. Without it, two clients of CUPTI both get nothing and neither is told. */
PQ_SHARED int InitializeInjection(void) {
  static atomic_flag initialized = ATOMIC_FLAG_INIT;
  if (!pq_config || atomic_flag_test_and_set(&initialized)) return 1;
  if (!pq_cuda_load()) {
    pq_write_notice(PQ_NO_CUPTI, 0);
    return 1;
  }
  pthread_atfork(NULL, NULL, note_fork);
  void *subscriber;
  int error = pq_cuda.cuptiSubscribe(&subscriber, on_call, NULL);
  if (!error) error = pq_cuda_start_activities();
  if (!error) error = enable_callbacks(subscriber);
  if (error) pq_write_notice(error == PQ_MULTIPLE_SUBSCRIBERS ? PQ_CUPTI_BUSY : PQ_CUPTI_FAILED, error);
  return 1;
}
