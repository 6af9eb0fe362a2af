/* Tells the recorder which kernel is running, which CUPTI cannot say without spoiling its record.
 *
 * An event goes into the stream on each side of a launch. With the first complete and the second
 * not, the kernel is ready: nothing in its stream, and no event, holds it back. It may still be
 * waiting behind another stream's kernel, so it counts as running only once it has been the one
 * ready kernel of its context on two looks in a row.
 */
#include <stdlib.h>

#include "cuda.h"

enum { MOST_MARKS = 1 << 16, MOST_STREAMS = 256 };

struct pq_cuda_mark {
  struct pq_cuda_mark *next;
  void *context, *stream, *before, *after;
  uint32_t stream_id, correlation;
  int looks_alone;
  unsigned epoch;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pq_cuda_mark *first, **last = &first, *spare;
static int listed, pauses;
static unsigned epoch;

static bool relaxed;

static void recycle(struct pq_cuda_mark *mark) {
  mark->next = spare;
  spare = mark;
}

/* Drops the finished marks, and returns each stream's oldest other one. -1 if there are too many. */
static int find_heads(struct pq_cuda_mark **heads) {
  int count = 0;
  struct pq_cuda_mark **link = &first;
  while (*link) {
    struct pq_cuda_mark *mark = *link;
    int i = 0;
    while (i < count && (heads[i]->stream_id != mark->stream_id || heads[i]->context != mark->context)) i++;
    if (i == MOST_STREAMS) return -1;
    if (i == count && pq_cuda.cuEventQuery(mark->after) != PQ_NOT_READY) {
      *link = mark->next;
      if (!*link) last = link;
      listed--;
      recycle(mark);
      continue;
    }
    if (i == count) heads[count++] = mark;
    link = &mark->next;
  }
  return count;
}

static void look(void) {
  pq_cuda_inside = true;
  /* In the default mode, a query from any thread would break a capture. */
  if (!relaxed) relaxed = pq_cuda.cuThreadExchangeStreamCaptureMode(&(int){PQ_CAPTURE_RELAXED}) == 0;
  struct pq_cuda_mark *heads[MOST_STREAMS];
  bool ready[MOST_STREAMS];
  pthread_mutex_lock(&lock);
  int count = pauses ? 0 : find_heads(heads);
  for (int i = 0; i < count; i++) ready[i] = pq_cuda.cuEventQuery(heads[i]->before) == 0;
  for (int i = 0; i < count; i++) {
    struct pq_cuda_mark *mark = heads[i];
    bool alone = ready[i];
    for (int j = 0; j < count; j++) alone &= j == i || !ready[j] || heads[j]->context != mark->context;
    if (mark->looks_alone < 2) mark->looks_alone = alone ? mark->looks_alone + 1 : 0;
    int64_t asked_ns = pq_now_ns();
    if (mark->looks_alone == 2 && pq_cuda.cuEventQuery(mark->after) == PQ_NOT_READY) pq_write_running(PQ_CUDA, mark->correlation, asked_ns);
  }
  pthread_mutex_unlock(&lock);
}

static struct pq_ticker ticker = {.tick = look, .period_ns = PQ_WATCH_NS};

static void stop(void) { pq_stop_ticker(&ticker); }

static void start(void) {
  pq_start_ticker(&ticker);
  atexit(stop);
}

/* The caller holds the lock. */
static struct pq_cuda_mark *take_mark(void *context) {
  for (struct pq_cuda_mark **link = &spare; *link; link = &(*link)->next) {
    struct pq_cuda_mark *mark = *link;
    if (mark->context == context) {
      *link = mark->next;
      return mark;
    }
  }
  struct pq_cuda_mark *mark = calloc(1, sizeof *mark);
  if (mark && pq_cuda.cuEventCreate(&mark->before, PQ_EVENT_WITHOUT_TIMING) == 0) {
    if (pq_cuda.cuEventCreate(&mark->after, PQ_EVENT_WITHOUT_TIMING) == 0) return mark;
    pq_cuda.cuEventDestroy_v2(mark->before);
  }
  free(mark);
  return NULL;
}

struct pq_cuda_mark *pq_cuda_mark_before(void *context, void *stream, uint32_t stream_id, uint32_t correlation) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  pq_cuda_inside = true;
  pthread_mutex_lock(&lock);
  struct pq_cuda_mark *mark = pauses || listed >= MOST_MARKS ? NULL : take_mark(context);
  if (mark) *mark = (struct pq_cuda_mark){NULL, context, stream, mark->before, mark->after, stream_id, correlation, 0, epoch};
  pthread_mutex_unlock(&lock);
  /* Recording can wait for room in the queue, so it is done without the lock. */
  if (mark && pq_cuda.cuEventRecord(mark->before, stream) != 0) mark->epoch = epoch - 1;
  pq_cuda_inside = false;
  return mark;
}

void pq_cuda_mark_after(struct pq_cuda_mark *mark, bool launched) {
  pq_cuda_inside = true;
  bool recorded = launched && pq_cuda.cuEventRecord(mark->after, mark->stream) == 0;
  pq_cuda_inside = false;
  pthread_mutex_lock(&lock);
  if (mark->epoch != epoch) {
    free(mark);
  } else if (recorded) {
    *last = mark;
    last = &mark->next;
    listed++;
  } else {
    recycle(mark);
  }
  pthread_mutex_unlock(&lock);
}

static void destroy(struct pq_cuda_mark *mark) {
  for (struct pq_cuda_mark *next; mark; mark = next) {
    next = mark->next;
    pq_cuda.cuEventDestroy_v2(mark->before);
    pq_cuda.cuEventDestroy_v2(mark->after);
    free(mark);
  }
}

void pq_cuda_pause_watching(bool forget) {
  pthread_mutex_lock(&lock);
  pauses++;
  if (forget) {
    pq_cuda_inside = true;
    destroy(first);
    destroy(spare);
    pq_cuda_inside = false;
    first = spare = NULL;
    last = &first;
    listed = 0;
    epoch++;
  }
  pthread_mutex_unlock(&lock);
}

void pq_cuda_resume_watching(void) {
  pthread_mutex_lock(&lock);
  pauses--;
  pthread_mutex_unlock(&lock);
}
