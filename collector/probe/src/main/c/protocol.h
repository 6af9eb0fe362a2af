/* What the probe and the recorder exchange. Protocol.java is the other copy of these layouts. */
#ifndef PERFQUET_PROTOCOL_H
#define PERFQUET_PROTOCOL_H

#include <stdatomic.h>
#include <stdint.h>

enum { PQ_VERSION = 1, PQ_MOST_COUNTERS = 24, PQ_MOST_DEPTH = 256, PQ_LONGEST_NAME = 255 };

/* ---- From the recorder, in hex, in PERFQUET_PROBE ---- */

enum pq_role { PQ_PLAIN, PQ_SLOTS, PQ_METRIC };

/* An event on one PMU. Those of one group are adjacent, and the first leads it. */
struct pq_encoding {
  uint32_t type;
  uint16_t group, role;
  uint64_t config[3], period, flags; /* as in perf_event_attr */
  uint64_t cpus[2];                  /* the core type's CPUs, or none for any CPU */
};

struct pq_config {
  uint32_t version;
  uint8_t region_counters, sample_counters;
  uint8_t watch; /* whether the watchdog wants to hear which kernels are running */
  uint8_t unused;
  char socket[24];   /* in the abstract namespace */
  uint8_t token[16]; /* anyone can see the socket's name, but not this */
  struct pq_encoding encodings[2 * PQ_MOST_COUNTERS];
};

/* ---- To the recorder: a message with a ring's descriptor, then records in that ring ---- */

struct pq_hello {
  uint32_t version, pid;
  uint8_t token[16];
  uint64_t image; /* the same for all rings of a process, until it calls exec */
};

enum pq_tally {
  PQ_LOST_REGIONS,
  PQ_LOST_SAMPLES,
  PQ_LOST_OPS,
  PQ_LOST_WAITS,
  PQ_MISDELIVERED,
  PQ_UNSAMPLED_THREADS,
  PQ_QUEUES_MADE,
  PQ_QUEUES_RELEASED,
  PQ_EVENTS_MADE,
  PQ_EVENTS_RELEASED,
  PQ_TALLIES
};

enum { PQ_RING_DATA = 4096 };

/* Positions only grow. A record never straddles the end: padding fills the gap. */
struct pq_ring {
  _Alignas(128) _Atomic uint64_t head;
  _Alignas(128) _Atomic uint64_t tail;
  _Alignas(128) _Atomic uint64_t tallies[PQ_TALLIES];
};

enum pq_type {
  PQ_PAD,
  PQ_BEGIN,
  PQ_END,
  PQ_ABANDON,
  PQ_SPAN,
  PQ_SAMPLE,
  PQ_CHECK,
  PQ_NAME,
  PQ_DEVICE,
  PQ_LAUNCH,
  PQ_DONE,
  PQ_RUNNING,
  PQ_WAIT,
  PQ_WAITED,
  PQ_NOTICE,
  PQ_WAIT_FAILED,
  PQ_DID_NOT_WAIT
};

/* Sizes are multiples of 8, and names end with a zero. Times are CLOCK_MONOTONIC. */
struct pq_record {
  uint16_t type, size;
  uint32_t tid;
  int64_t time_ns;
};

enum pq_method { PQ_NONE, PQ_RDPMC, PQ_SYSCALL, PQ_ELSEWHERE /* on another core type */ };

/* What one counter counted between two reads. */
struct pq_delta {
  int64_t value;
  uint8_t first_method, last_method;
  uint8_t paused; /* whether it was off its PMU for any of the thread's time in between */
  uint8_t unused;
  uint32_t retries;
};

/* Regions are numbered from 1 in their ring. PQ_ABANDON, a bare record, closes one with no end. */
struct pq_begin {
  struct pq_record record;
  uint64_t region, parent;
  char name[];
};

/* PQ_END, and PQ_SAMPLE with the innermost open region. */
struct pq_counts {
  struct pq_record record;
  uint64_t region;
  int32_t cpu;
  uint32_t count;
  struct pq_delta deltas[];
};

/* A whole region that no one thread's stack holds, numbered in its process. The time is its end. */
struct pq_span {
  struct pq_record record;
  uint64_t region, parent;
  int64_t start_ns;
  char name[];
};

/* A guarded read between two by read(2). */
struct pq_check {
  struct pq_record record;
  uint32_t sampling, counter;
  uint64_t before, guarded, after;
};

/* ---- GPU work ---- */

enum pq_api { PQ_CUDA, PQ_OPENCL };
enum pq_kind { PQ_KERNEL, PQ_COPY, PQ_FILL };
enum pq_status { PQ_COMPLETE, PQ_FAILED, PQ_REFUSED /* the launch call itself failed */, PQ_AT_EXIT };

enum pq_op_flag {
  PQ_TENTATIVE = 1, /* the call may put nothing on the device */
  PQ_GRAPH = 2,     /* the call may put any number of operations there */
  PQ_UNORDERED = 4,
  PQ_DEVICE_CLOCK = 8 /* the times are on the device's own clock */
};

enum { PQ_LONGEST_KERNEL_NAME = 8000 };

/* Defines a key, before its first use in this ring. */
struct pq_name {
  struct pq_record record;
  uint64_t key;
  char text[];
};

/* `device` is the process's own number for it. */
struct pq_device {
  struct pq_record record;
  uint32_t api;
  int32_t device;
  char uuid[48], name[128], driver[64];
};

/* An operation as far as it is known. 0 is unknown, but for the device, where -1 is. */
struct pq_op {
  uint32_t correlation;
  uint8_t api, kind, flags, status;
  int32_t device;
  uint32_t stream;
  uint64_t name, bytes, grid[3];
  uint32_t block[3];
  uint32_t call_ns; /* PQ_DONE: how long the launch call took, within which `queued_ns` lies */
};

struct pq_launch {
  struct pq_record record;
  struct pq_op op;
};

struct pq_done {
  struct pq_record record;
  struct pq_op op;
  int64_t queued_ns, start_ns, end_ns;
};

/* A kernel was seen to be running at some moment between `asked_ns` and the record's time. */
struct pq_running {
  struct pq_record record;
  uint32_t correlation, api;
  int64_t asked_ns;
};

/* A thread starts to wait. A bare record ends that: PQ_WAITED, PQ_WAIT_FAILED if the device's work
 * went wrong, or PQ_DID_NOT_WAIT if the call was refused or had no need to. */
struct pq_wait {
  struct pq_record record;
  uint64_t name;
  uint32_t api;
  int32_t device;
  uint32_t stream, unused;
};

/* The code of PQ_FLUSHED is how many microseconds ago the last flush began. */
enum pq_news { PQ_NO_CUPTI, PQ_CUPTI_BUSY, PQ_CUPTI_FAILED, PQ_FLUSHED, PQ_UNWATCHED };

/* The codes of PQ_UNWATCHED. */
enum { PQ_UNMARKED, PQ_LAUNCHES_BLOCK };

struct pq_notice {
  struct pq_record record;
  uint32_t news;
  int32_t code;
};

#endif
