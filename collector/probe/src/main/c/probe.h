/* The probe's state in a process, and each thread's ring. */
#ifndef PERFQUET_PROBE_H
#define PERFQUET_PROBE_H

#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <time.h>

#include "counters.h"

/* For what a signal handler reads. It puts all of a library's thread-local data in the loader's small
 * reserve, without which dlopen fails, so the libraries that a GPU driver loads must not use it. */
#define PQ_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct pq_open_region {
  uint64_t region; /* 0 if its start was dropped */
  struct pq_reading start[PQ_MOST_COUNTERS];
};

/* It passes, with its ring, from a thread that ends to one that starts. */
struct pq_thread {
  struct pq_ring *ring;
  uint64_t head, size;
  uint64_t known_tail; /* spares a look at the recorder's cache line */
  uint64_t promised;   /* room kept for the ends of open regions */
  uint64_t regions;    /* how many have been numbered */
  uint32_t tid;
  volatile sig_atomic_t writing; /* tells a signal handler that the ring is in use */
  void (*volatile deferred)(struct pq_thread *); /* what that handler left to be done */
  bool counting;
  _Atomic bool taken;
  void (*on_exit)(struct pq_thread *);
  uint64_t named[256]; /* keys that this ring has defined */
  struct pq_counters region_counters, sample_counters;
  struct pq_open_region open[PQ_MOST_DEPTH];
};

/* Null unless a recorder is attached. */
PQ_SHARED extern const struct pq_config *pq_config;

/* True in the process that made the threads' state. The kernel zeroes it in a forked child, whether
 * or not the fork ran any handlers. */
PQ_SHARED extern volatile bool *pq_same_process;

PQ_SHARED extern PQ_THREAD_LOCAL struct pq_thread *pq_own_thread;

/* Gives the calling thread its state and ring, or returns null. It keeps errno. */
PQ_SHARED struct pq_thread *pq_attach_thread(void);

/* Returns a state with a large ring, for bursts that several threads write in turn, or null. */
PQ_SHARED struct pq_thread *pq_attach_shared(void);

/* Adds to a tally, from any thread or signal handler. */
PQ_SHARED void pq_tally(enum pq_tally tally, uint64_t count);

/* Has the recorder compare a set's guarded reads with read(2). */
PQ_SHARED void pq_write_checks(struct pq_thread *thread, struct pq_counters *set);

/* Returns the number of the calling thread's innermost open region, or 0. */
PQ_SHARED uint64_t pq_innermost_region(const struct pq_thread *thread);

/* Opens a region, and returns the level at which pq_end_at closes it. */
PQ_SHARED int pq_begin(const char *name, size_t length);

PQ_SHARED void pq_end_at(int level);

/* Returns the id of the kernel thread that carries the caller, or 0. */
PQ_SHARED int pq_carrier(void);

PQ_SHARED uint64_t pq_next_span(void);

/* Writes a region that began on `first_carrier` and ends now, perhaps on another thread. */
PQ_SHARED void pq_span(const char *name, size_t length, uint64_t region, uint64_t parent, int64_t start_ns, int first_carrier);

/* Closes the thread's open regions, with no end time, down to `depth`. */
void pq_abandon_regions(struct pq_thread *thread, int depth);

static inline struct pq_thread *pq_thread(void) {
  struct pq_thread *thread = pq_own_thread;
  return __builtin_expect(thread && *pq_same_process, 1) ? thread : pq_attach_thread();
}

static inline int64_t pq_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Takes the ring, unless this is a signal handler that interrupted a write. */
static inline bool pq_enter(struct pq_thread *thread) {
  if (thread->writing) return false;
  thread->writing = 1;
  atomic_signal_fence(memory_order_seq_cst);
  return true;
}

static inline void pq_leave(struct pq_thread *thread) {
  atomic_signal_fence(memory_order_seq_cst);
  if (__builtin_expect(thread->deferred != NULL, 0)) {
    thread->deferred(thread);
    thread->deferred = NULL;
  }
  thread->writing = 0;
}

/* Returns a record with its type, size and thread set, or null if the ring is too full to hold it
 * and `keep` more bytes. It never waits. */
static inline void *pq_reserve(struct pq_thread *thread, uint16_t type, size_t bytes, size_t keep) {
  size_t size = (bytes + 7) & ~(size_t)7, at = thread->head & (thread->size - 1);
  size_t padding = at + size > thread->size ? thread->size - at : 0;
  uint64_t needed = thread->head + padding + size + keep + thread->promised;
  if (needed > thread->known_tail + thread->size) {
    thread->known_tail = atomic_load_explicit(&thread->ring->tail, memory_order_acquire);
    if (needed > thread->known_tail + thread->size) return NULL;
  }
  char *data = (char *)thread->ring + PQ_RING_DATA;
  if (padding) memcpy(data + at, &(uint16_t[2]){PQ_PAD, padding}, 4);
  struct pq_record *record = (void *)(data + (padding ? 0 : at));
  record->type = type;
  record->size = size;
  record->tid = thread->tid;
  thread->head += padding + size;
  return record;
}

/* Shows the recorder all that was reserved. */
static inline void pq_commit(struct pq_thread *thread) {
  atomic_store_explicit(&thread->ring->head, thread->head, memory_order_release);
}

#endif
