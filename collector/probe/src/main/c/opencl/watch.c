/* Tells the recorder which kernels the driver says are running. Only that is evidence of a runaway:
 * a kernel that is queued, waiting for an event or being compiled has another status. */
#include <stdlib.h>

#include "layer.h"

/* Each tick asks about at most this many kernels, and within an ordered queue only its oldest. */
enum { MOST_ASKED = 256, STREAM_BITS = 4096 };

struct pq_cl_watched {
  struct pq_cl_watched *previous, *next;
  word event, token;
  uint32_t correlation;
  struct pq_cl_queue queue;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pq_cl_watched all = {.previous = &all, .next = &all};

/* A listed event is alive: its callback has to take it off the list before it can be deleted. */
static void ask(void) {
  bool blocked[STREAM_BITS] = {0};
  int asked = 0;
  pthread_mutex_lock(&lock);
  for (struct pq_cl_watched *each = all.next; each != &all && asked < MOST_ASKED; each = each->next) {
    if (blocked[each->queue.stream % STREAM_BITS]) continue;
    int32_t status = OCL_COMPLETE;
    int64_t asked_ns = pq_now_ns();
    asked++;
    pq_cl_info(SLOT_GetEventInfo, each->event, OCL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status);
    if (status == OCL_RUNNING) pq_write_running(PQ_OPENCL, each->correlation, asked_ns);
    blocked[each->queue.stream % STREAM_BITS] = status > OCL_COMPLETE && !each->queue.unordered;
  }
  pthread_mutex_unlock(&lock);
}

static struct pq_ticker ticker = {.tick = ask, .period_ns = PQ_WATCH_NS};

static void stop(void) { pq_stop_ticker(&ticker); }

static void start(void) {
  pq_start_ticker(&ticker);
  atexit(stop);
}

struct pq_cl_watched *pq_cl_watch(word event, uint32_t correlation, struct pq_cl_queue queue, word token) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  struct pq_cl_watched *watched = malloc(sizeof *watched);
  if (!watched) return NULL;
  pthread_mutex_lock(&lock);
  *watched = (struct pq_cl_watched){all.previous, &all, event, token, correlation, queue};
  all.previous->next = watched;
  all.previous = watched;
  pthread_mutex_unlock(&lock);
  return watched;
}

word pq_cl_unwatch(struct pq_cl_watched *watched) {
  pthread_mutex_lock(&lock);
  watched->previous->next = watched->next;
  watched->next->previous = watched->previous;
  pthread_mutex_unlock(&lock);
  word token = watched->token;
  free(watched);
  return token;
}
