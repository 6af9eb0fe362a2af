/* Regions: the public API, and the calls behind the Java API. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>

#include "probe.h"

#pragma GCC visibility push(default)
#include "perfquet.h"
#pragma GCC visibility pop

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* Kept apart from the thread's state, so that regions pair up even while the thread has none. */
static PQ_THREAD_LOCAL int depth;

/* Regions below this depth were opened before the thread had its present state. */
static PQ_THREAD_LOCAL int recorded_from;

static size_t end_size(const struct pq_thread *thread) {
  return sizeof(struct pq_counts) + thread->region_counters.count * sizeof(struct pq_delta);
}

static __attribute__((noinline)) void start_counting(struct pq_thread *thread) {
  int saved = errno;
  /* Otherwise the ring's page faults would fall inside regions. */
  if (thread->regions == 0) madvise(thread->ring, PQ_RING_DATA + thread->size, MADV_POPULATE_WRITE);
  pq_counters_open(&thread->region_counters, pq_config->encodings, pq_config->region_counters, 0);
  pq_write_checks(thread, &thread->region_counters);
  thread->counting = true;
  recorded_from = depth;
  errno = saved;
}

uint64_t pq_innermost_region(const struct pq_thread *thread) {
  return thread->counting && depth > recorded_from && depth <= PQ_MOST_DEPTH ? thread->open[depth - 1].region : 0;
}

static void copy_name(char *to, const char *name, size_t length) {
  memcpy(to, name, length);
  to[length] = 0;
}

/* A start is written only with room kept for its end, so a full ring drops regions whole. Twice
 * the size allows for padding. */
static bool write_begin(struct pq_thread *thread, const char *name, size_t length) {
  if (!thread->counting) start_counting(thread);
  if (depth >= PQ_MOST_DEPTH) return false;
  struct pq_open_region *open = &thread->open[depth];
  struct pq_begin *begin = pq_reserve(thread, PQ_BEGIN, sizeof *begin + length + 1, 2 * end_size(thread));
  open->region = 0;
  if (!begin) return false;
  thread->promised += 2 * end_size(thread);
  begin->region = open->region = ++thread->regions;
  begin->parent = pq_innermost_region(thread);
  copy_name(begin->name, name, length);
  begin->record.time_ns = pq_now_ns();
  pq_commit(thread);
  if (thread->region_counters.count) pq_counters_read(&thread->region_counters, open->start, true);
  return true;
}

int pq_begin(const char *name, size_t length) {
  struct pq_thread *thread = pq_thread();
  if (thread && !pq_enter(thread)) {
    pq_tally(PQ_LOST_REGIONS, 1);
    return -1;
  }
  if (!thread || !write_begin(thread, name, length < PQ_LONGEST_NAME ? length : PQ_LONGEST_NAME)) pq_tally(PQ_LOST_REGIONS, 1);
  int level = depth++;
  if (thread) pq_leave(thread);
  return level;
}

static void write_end(struct pq_thread *thread, bool abandoned) {
  uint64_t region = pq_innermost_region(thread);
  if (!region) return;
  struct pq_counters *counters = &thread->region_counters;
  struct pq_reading now[PQ_MOST_COUNTERS];
  if (counters->count && !abandoned) pq_counters_read(counters, now, false);
  int64_t time_ns = pq_now_ns();
  thread->promised -= 2 * end_size(thread);
  struct pq_counts *end = pq_reserve(thread, abandoned ? PQ_ABANDON : PQ_END, abandoned ? sizeof end->record : end_size(thread), 0);
  if (!end) return;
  end->record.time_ns = time_ns;
  if (!abandoned) {
    end->region = region;
    end->cpu = counters->count ? pq_current_cpu(counters) : -1;
    end->count = counters->count;
    for (int i = 0; i < counters->count; i++) end->deltas[i] = pq_difference(&thread->open[depth - 1].start[i], &now[i]);
  }
  pq_commit(thread);
}

static void pop(void) {
  if (--depth < recorded_from) recorded_from = depth;
}

void pq_abandon_regions(struct pq_thread *thread, int to_depth) {
  for (; depth > to_depth; pop())
    if (thread) write_end(thread, true);
}

/* Closes the region that was opened at `level`. Any still open inside it get no end. */
void pq_end_at(int level) {
  struct pq_thread *thread = *pq_same_process ? pq_own_thread : NULL;
  if (level < 0 || level >= depth || (thread && !pq_enter(thread))) return;
  pq_abandon_regions(thread, level + 1);
  if (thread) write_end(thread, false);
  pop();
  if (thread) pq_leave(thread);
}

void perfquet_begin(const char *name) {
  if (pq_config) pq_begin(name ? name : "", name ? strnlen(name, PQ_LONGEST_NAME) : 0);
}

void perfquet_end(void) {
  if (pq_config) pq_end_at(depth - 1);
}

/* Returns 0 if no recorder is attached. */
PQ_SHARED int pq_attached(void) { return pq_config != NULL; }

uint64_t pq_next_span(void) {
  static _Atomic uint64_t spans;
  return ++spans;
}

int pq_carrier(void) {
  struct pq_thread *thread = pq_thread();
  return thread ? thread->tid : 0;
}

void pq_span(const char *name, size_t length, uint64_t region, uint64_t parent, int64_t start_ns, int first_carrier) {
  int64_t end_ns = pq_now_ns();
  struct pq_thread *thread = pq_thread();
  struct pq_span *span = NULL;
  if (length > PQ_LONGEST_NAME) length = PQ_LONGEST_NAME;
  if (thread && pq_enter(thread)) {
    if ((span = pq_reserve(thread, PQ_SPAN, sizeof *span + length + 1, 0))) {
      if (span->record.tid != (uint32_t)first_carrier) span->record.tid = 0;
      span->record.time_ns = end_ns;
      span->region = region;
      span->parent = parent;
      span->start_ns = start_ns;
      copy_name(span->name, name, length);
      pq_commit(thread);
    }
    pq_leave(thread);
  }
  if (!span) pq_tally(PQ_LOST_REGIONS, 1);
}
