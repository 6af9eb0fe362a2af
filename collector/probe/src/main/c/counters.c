#define _GNU_SOURCE
#include "counters.h"

#include <fcntl.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A debugger that single-steps aborts the section for ever, so read(2) takes over after this many. */
enum { MOST_RETRIES = 8 };

/* Bit numbers of perf_event_attr's flags, which C cannot address as one word. */
enum { FLAGS_AT = 40, DISABLED = 0, PINNED = 2 };

/* The low byte of a top-down metric's config is 0; the next is 0x80 plus its byte in the register. */
#define METRIC_SHIFT(config) (8 * ((config) >> 8 & 7))

/* Weak, as glibc has them only from 2.35. */
extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned int __rseq_size __attribute__((weak));

static _Atomic long descriptors;

static volatile struct pq_rseq *own_rseq(void) {
  if (!&__rseq_size || __rseq_size < 20) return NULL;
  volatile struct pq_rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
  return area->cpu_id >= 0 ? area : NULL;
}

int pq_current_cpu(const struct pq_counters *set) { return set->rseq ? set->rseq->cpu_id : sched_getcpu(); }

static bool elsewhere(const struct pq_encoding *encoding, int cpu) {
  return (encoding->cpus[0] | encoding->cpus[1]) && cpu < 128 && !(encoding->cpus[cpu / 64] >> cpu % 64 & 1);
}

/* A PMU with one CPU is opened on that CPU. */
static int only_cpu(const struct pq_encoding *encoding) {
  const uint64_t *cpus = encoding->cpus;
  if (__builtin_popcountll(cpus[0]) + __builtin_popcountll(cpus[1]) != 1) return -1;
  return cpus[0] ? __builtin_ctzll(cpus[0]) : 64 + __builtin_ctzll(cpus[1]);
}

/* Moves a descriptor away from the numbers that the program will get, and keeps the probe to a
 * quarter of the program's limit. */
static int set_aside(int fd) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  long share = limit.rlim_cur / 4;
  int moved = descriptors++ < share ? fcntl(fd, F_DUPFD_CLOEXEC, share > 341 ? 1024 : 3 * share) : -1;
  if (moved < 0) descriptors--;
  syscall(SYS_close, fd);
  return moved;
}

/* The kernel allocates memory for each read in the group format, so an event on its own does without. */
static int open_event(const struct pq_encoding *encoding, int leader, bool grouped) {
  struct perf_event_attr attr = {
      .type = encoding->type,
      .size = sizeof attr,
      .config = encoding->config[0],
      .config1 = encoding->config[1],
      .config2 = encoding->config[2],
      .sample_period = encoding->period,
      .read_format = (grouped ? PERF_FORMAT_GROUP : 0) | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
  };
  /* Pinned, a group either counts all the time or fails its reads. It never takes turns unseen. */
  uint64_t flags = encoding->flags | (leader < 0 ? 1 << DISABLED | 1 << PINNED : 0);
  memcpy((char *)&attr + FLAGS_AT, &flags, sizeof flags);
  int fd = syscall(SYS_perf_event_open, &attr, 0, only_cpu(encoding), leader, PERF_FLAG_FD_CLOEXEC);
  return fd < 0 ? -1 : set_aside(fd);
}

/* F_SETOWN would let any thread take the signal. The owner and number are set before O_ASYNC. */
static bool signal_this_thread(int fd, int signal) {
  struct f_owner_ex owner = {F_OWNER_TID, syscall(SYS_gettid)};
  return fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, signal) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

static void close_counter(struct pq_counter *counter, bool mapped) {
  if (counter->page && mapped) munmap((void *)counter->page, getpagesize());
  counter->page = NULL;
  if (counter->fd < 0) return;
  /* The program may have closed every descriptor, and this number may now be one of its own. */
  uint64_t id;
  if (ioctl(counter->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == counter->id) syscall(SYS_close, counter->fd);
  descriptors--;
  counter->fd = -1;
}

static void open_group(struct pq_counter *group, bool guarded, int signal) {
  bool whole = true;
  for (int i = 0; i < group->members && whole; i++) {
    struct pq_counter *counter = &group[i];
    counter->fd = open_event(counter->encoding, i == 0 ? -1 : group->fd, group->members > 1);
    whole = counter->fd >= 0 && ioctl(counter->fd, PERF_EVENT_IOC_ID, &counter->id) == 0 &&
            (!signal || signal_this_thread(counter->fd, signal));
    if (whole && guarded && counter->encoding->type != PERF_TYPE_SOFTWARE && counter->encoding->type != PERF_TYPE_TRACEPOINT) {
      void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, counter->fd, 0);
      counter->page = page == MAP_FAILED ? NULL : page;
    }
  }
  if (whole) ioctl(group->fd, PERF_EVENT_IOC_ENABLE, 0);
  for (int i = 0; i < group->members && !whole; i++) close_counter(&group[i], true);
}

void pq_counters_open(struct pq_counters *set, const struct pq_encoding *encodings, int count, int signal) {
  set->rseq = own_rseq();
  struct pq_counter *leader = NULL;
  for (int i = 0; i < count; i++) {
    set->each[i] = (struct pq_counter){.encoding = &encodings[i], .fd = -1};
    if (!leader || leader->encoding->group != encodings[i].group) leader = &set->each[i];
    leader->members++;
  }
  set->count = count;
  for (int i = 0; i < count; i += set->each[i].members) open_group(&set->each[i], set->rseq, signal);
}

void pq_counters_close(struct pq_counters *set, bool mapped) {
  int count = set->count;
  set->count = 0;
  while (count > 0) close_counter(&set->each[--count], mapped);
}

/* Reads a counter inside its page's sequence lock, which catches a stale offset, and inside the
 * critical section, which prevents a fault. For a top-down event it gives the bare register. */
static inline __attribute__((always_inline)) bool read_guarded(volatile struct pq_rseq *rseq, const struct pq_counter *counter,
                                                               struct pq_reading *reading) {
  const volatile struct perf_event_mmap_page *page = counter->page;
  reading->retries = 0;
  if (!page) return false;
  for (; reading->retries < MOST_RETRIES; reading->retries++) {
    uint32_t sequence = page->lock;
    uint32_t index = page->index;
    int cpu = rseq->cpu_id;
    uint64_t value = page->offset;
    reading->paused_ns = page->time_enabled - page->time_running;
    if (__builtin_expect(index != 0 && page->cap_user_rdpmc, 1)) {
      uint64_t raw;
      if (pq_guarded_read(&rseq->section, &rseq->cpu_id, cpu, &page->index, index, &raw) != PQ_READ) continue;
      int unused_bits = 64 - page->pmc_width;
      value = counter->encoding->role != PQ_PLAIN ? raw : value + ((int64_t)(raw << unused_bits) >> unused_bits);
      reading->method = PQ_RDPMC;
    } else if (elsewhere(counter->encoding, cpu) && counter->encoding->role == PQ_PLAIN) {
      /* It stopped when the thread left its core type, and the page has held its count since. */
      reading->method = PQ_ELSEWHERE;
    } else if (page->lock == sequence) {
      return false;
    }
    if (page->lock == sequence) {
      reading->value = value;
      return true;
    }
  }
  return false;
}

/* Not read(), which is a cancellation point, nor syscall(), which sets errno and costs one more
 * return: the kernel's defences against speculation leave each return after it mispredicted. */
static inline __attribute__((always_inline)) long read_directly(long fd, void *to, long size) {
#if defined(__x86_64__)
  long result = SYS_read;
  __asm__ volatile("syscall" : "+a"(result) : "D"(fd), "S"(to), "d"(size) : "rcx", "r11", "memory");
#else
  register long result __asm__("x0") = fd, second __asm__("x1") = (long)to, third __asm__("x2") = size, number __asm__("x8") = SYS_read;
  __asm__ volatile("svc #0" : "+r"(result) : "r"(second), "r"(third), "r"(number) : "memory");
#endif
  return result;
}

static void read_by_syscall(struct pq_counter *group, struct pq_reading *readings) {
  struct {
    uint64_t count_or_value, enabled_ns, running_ns;
    struct {
      uint64_t value, id;
    } each[PQ_MOST_COUNTERS];
  } result;
  long size = group->members > 1 ? 24 + 16 * group->members : 32;
  long got = group->fd < 0 ? 0 : read_directly(group->fd, &result, size);
  if (group->members == 1 && got == size) result.each[0].id = result.each[0].value, result.each[0].value = result.count_or_value;
  bool sound = got == size && result.each[0].id == group->id;
  for (int i = 0; i < group->members; i++) {
    readings[i].method = sound ? PQ_SYSCALL : PQ_NONE;
    readings[i].value = group[i].base = sound ? result.each[i].value : 0;
    readings[i].paused_ns = sound ? result.enabled_ns - result.running_ns : 0;
  }
  /* The descriptor is no longer the event's, so it must never be read again. */
  if (!sound && got != 0) {
    group->fd = -1;
    descriptors--;
  }
}

/* The metrics register holds each metric's share, out of 255, of the slots since read(2) last zeroed it. */
static void scale_top_down(const struct pq_counter *group, struct pq_reading *readings) {
  uint64_t slots = readings[0].value;
  for (int i = 0; i < group->members; i++) {
    const struct pq_encoding *encoding = group[i].encoding;
    uint64_t share = encoding->role == PQ_SLOTS ? 255 : readings[i].value >> METRIC_SHIFT(encoding->config[0]) & 255;
    readings[i].value = group[i].base + slots * share / 255;
  }
}

void pq_counters_read(struct pq_counters *set, struct pq_reading *readings, bool starting) {
  volatile struct pq_rseq *rseq = set->rseq;
  for (struct pq_counter *group = set->each, *end = group + set->count; group < end;) {
    int members = group->members, done = 0;
    bool top_down = group->encoding->role == PQ_SLOTS;
    /* Eight bits of a long past say nothing of a short region, so a top-down interval starts by zeroing them. */
    if (!(top_down && starting))
      while (done < members && read_guarded(rseq, &group[done], &readings[done])) done++;
    if (done < members) {
      for (int i = top_down && starting ? 0 : done + 1; i < members; i++) readings[i].retries = 0;
      read_by_syscall(group, readings);
    } else if (top_down) {
      scale_top_down(group, readings);
    }
    group += members;
    readings += members;
  }
}

bool pq_counters_check(struct pq_counters *set, int index, struct pq_check *check) {
  int leader = index;
  while (set->each[leader].members == 0) leader--;
  struct pq_reading before[PQ_MOST_COUNTERS], guarded, after[PQ_MOST_COUNTERS];
  if (!set->each[index].page || set->each[index].encoding->role != PQ_PLAIN) return false;
  read_by_syscall(&set->each[leader], before);
  bool read = read_guarded(set->rseq, &set->each[index], &guarded);
  read_by_syscall(&set->each[leader], after);
  check->counter = index;
  check->before = before[index - leader].value;
  check->guarded = read ? guarded.value : 0;
  check->after = after[index - leader].value;
  return read && before[0].method == PQ_SYSCALL && after[0].method == PQ_SYSCALL;
}
