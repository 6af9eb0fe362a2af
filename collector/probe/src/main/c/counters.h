/* A thread's own perf events, read without a system call where the PMU allows it. */
#ifndef PERFQUET_COUNTERS_H
#define PERFQUET_COUNTERS_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "guard.h"
#include "protocol.h"

/* Marks what the probe's other libraries and its Java API call. It is not for programs. */
#define PQ_SHARED __attribute__((visibility("default")))

struct pq_counter {
  const volatile struct perf_event_mmap_page *page; /* null if only read(2) can read it */
  const struct pq_encoding *encoding;
  uint64_t id;
  uint64_t base; /* top-down: its count when the registers were last zeroed */
  int fd;        /* -1 if it is not open */
  int members;   /* in its group, if it leads one */
};

struct pq_counters {
  volatile struct pq_rseq *rseq; /* null if the thread has no registration */
  int count;
  struct pq_counter each[PQ_MOST_COUNTERS];
};

struct pq_reading {
  uint64_t value;
  uint64_t paused_ns; /* the thread's time so far in which the event was off its PMU */
  uint32_t method, retries;
};

/* Opens and starts the events on the calling thread. One that fails reads as PQ_NONE. With a
 * `signal`, each overflow sends it to this very thread. */
PQ_SHARED void pq_counters_open(struct pq_counters *set, const struct pq_encoding *encodings, int count, int signal);

/* With `mapped` false, as after a fork, only the descriptors are left to close. */
PQ_SHARED void pq_counters_close(struct pq_counters *set, bool mapped);

/* Async-signal-safe. `starting` says that an interval starts here. */
PQ_SHARED void pq_counters_read(struct pq_counters *set, struct pq_reading *readings, bool starting);

/* Fills in `check` and returns true, if counter `index` can be read both ways. */
bool pq_counters_check(struct pq_counters *set, int index, struct pq_check *check);

PQ_SHARED int pq_current_cpu(const struct pq_counters *set);

static inline struct pq_delta pq_difference(const struct pq_reading *first, const struct pq_reading *last) {
  return (struct pq_delta){.value = last->value - first->value,
                           .first_method = first->method,
                           .last_method = last->method,
                           .paused = first->paused_ns != last->paused_ns,
                           .retries = first->retries + last->retries};
}

#endif
