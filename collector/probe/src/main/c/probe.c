/* Attaches to the recorder, and hands out and takes back the threads' state. It takes no lock, so
 * a fork can come at any moment. */
#define _GNU_SOURCE
#include "probe.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_THREADS = 2048, RETRY_NS = 100000000 };

const struct pq_config *pq_config;
volatile bool *pq_same_process;
PQ_THREAD_LOCAL struct pq_thread *pq_own_thread;

static struct pq_config config;
static pthread_key_t exit_key;
static uint64_t image;
static struct pq_thread *_Atomic threads[MOST_THREADS];
static _Atomic int thread_count;
static struct pq_ring *_Atomic first_ring;
static _Atomic uint64_t untold[PQ_TALLIES]; /* counted before there was any ring */
static PQ_THREAD_LOCAL int64_t retry_at_ns;

/* The first threads get room for a burst. Later ones get less, to bound the total at 170 MiB.
 * A ring is a file, and growing one past the program's limit would raise SIGXFSZ. */
static size_t ring_size(int index) {
  struct rlimit largest_file = {0, 0};
  getrlimit(RLIMIT_FSIZE, &largest_file);
  size_t size = index < 8 ? 2 << 20 : index < 64 ? 512 << 10 : 64 << 10;
  while (size && PQ_RING_DATA + size > largest_file.rlim_cur) size /= 2;
  return size;
}

static bool send_ring(int ring) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  memcpy(address.sun_path + 1, config.socket, sizeof config.socket);
  struct pq_hello hello = {.version = PQ_VERSION, .pid = getpid(), .image = image};
  memcpy(hello.token, config.token, sizeof hello.token);
  union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof ring)];
  } control = {.header = {.cmsg_len = CMSG_LEN(sizeof ring), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
  memcpy(CMSG_DATA(&control.header), &ring, sizeof ring);
  struct msghdr message = {.msg_iov = &(struct iovec){&hello, sizeof hello}, .msg_iovlen = 1,
                           .msg_control = &control, .msg_controllen = sizeof control};
  int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return false;
  bool sent = connect(fd, (void *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + sizeof config.socket) == 0 &&
              sendmsg(fd, &message, MSG_NOSIGNAL) == sizeof hello;
  close(fd);
  return sent;
}

/* The lock lasts as long as the mapping. By it the recorder learns of an exit or an exec, and the
 * program is left with no descriptor. The seals let the recorder map it without fear of SIGBUS. */
static struct pq_ring *make_ring(size_t size) {
  size_t bytes = PQ_RING_DATA + size;
  if (size < PQ_RING_DATA) return NULL;
  int fd = memfd_create("perfquet", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (fd < 0) return NULL;
  void *ring = MAP_FAILED;
  if (ftruncate(fd, bytes) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 && flock(fd, LOCK_SH) == 0)
    ring = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (ring != MAP_FAILED && (madvise(ring, bytes, MADV_DONTFORK) != 0 || !send_ring(fd))) {
    munmap(ring, bytes);
    ring = MAP_FAILED;
  }
  close(fd);
  return ring == MAP_FAILED ? NULL : ring;
}

static struct pq_thread *take_thread(bool large) {
  int count = thread_count;
  for (int i = 0; i < count && !large; i++) {
    struct pq_thread *idle = threads[i];
    if (idle && !idle->taken && !atomic_exchange(&idle->taken, true)) return idle;
  }
  if (count >= MOST_THREADS) return NULL;
  struct pq_thread *thread = mmap(NULL, sizeof *thread, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (thread == MAP_FAILED) return NULL;
  thread->taken = true;
  thread->size = ring_size(large ? 0 : count);
  thread->ring = make_ring(thread->size);
  if (!thread->ring) {
    munmap(thread, sizeof *thread);
    return NULL;
  }
  while (count < MOST_THREADS && !atomic_compare_exchange_weak(&thread_count, &count, count + 1)) continue;
  if (count < MOST_THREADS) threads[count] = thread;
  if (atomic_compare_exchange_strong(&first_ring, &(struct pq_ring *){NULL}, thread->ring))
    for (int i = 0; i < PQ_TALLIES; i++) pq_tally(i, atomic_exchange(&untold[i], 0));
  return thread;
}

/* Starts afresh in a new process. A forked child has its parent's descriptors but none of its rings. */
static void begin_process(void) {
  for (int i = 0; i < thread_count; i++) {
    struct pq_thread *inherited = atomic_exchange(&threads[i], NULL);
    if (!inherited) continue;
    pq_counters_close(&inherited->region_counters, false);
    pq_counters_close(&inherited->sample_counters, false);
    munmap(inherited, sizeof *inherited);
  }
  for (int i = 0; i < PQ_TALLIES; i++) untold[i] = 0;
  thread_count = 0;
  first_ring = NULL;
  pq_own_thread = NULL;
  retry_at_ns = 0;
  pthread_setspecific(exit_key, NULL);
  image = pq_now_ns();
  *pq_same_process = true;
}

struct pq_thread *pq_attach_thread(void) {
  if (!pq_config) return NULL;
  int saved = errno, cancellation;
  if (!*pq_same_process) begin_process();
  if (pq_now_ns() >= retry_at_ns) {
    /* Set first, this also keeps a signal handler from attaching in the middle of it. */
    retry_at_ns = pq_now_ns() + RETRY_NS;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    struct pq_thread *thread = take_thread(false);
    if (thread) {
      thread->tid = syscall(SYS_gettid);
      pthread_setspecific(exit_key, thread);
      pq_own_thread = thread;
      retry_at_ns = 0;
    }
    pthread_setcancelstate(cancellation, NULL);
  }
  errno = saved;
  return pq_own_thread;
}

struct pq_thread *pq_attach_shared(void) { return *pq_same_process ? take_thread(true) : NULL; }

void pq_tally(enum pq_tally tally, uint64_t count) {
  if (!*pq_same_process) return;
  struct pq_ring *ring = pq_own_thread ? pq_own_thread->ring : first_ring;
  atomic_fetch_add_explicit(ring ? &ring->tallies[tally] : &untold[tally], count, memory_order_relaxed);
}

void pq_write_checks(struct pq_thread *thread, struct pq_counters *set) {
  for (int i = 0; i < set->count; i++) {
    struct pq_check check, *record;
    if (pq_counters_check(set, i, &check) && (record = pq_reserve(thread, PQ_CHECK, sizeof check, 0))) {
      check.record = record->record;
      check.record.time_ns = pq_now_ns();
      check.sampling = set == &thread->sample_counters;
      *record = check;
      pq_commit(thread);
    }
  }
}

static void release_thread(void *state) {
  struct pq_thread *thread = state;
  if (!*pq_same_process) return;
  if (thread->on_exit) thread->on_exit(thread);
  thread->on_exit = NULL;
  /* It may have been cancelled, or have jumped out of a handler, in the middle of a write. */
  thread->head = atomic_load(&thread->ring->head);
  thread->writing = 1;
  pq_abandon_regions(thread, 0);
  pq_write_checks(thread, &thread->region_counters);
  pq_counters_close(&thread->region_counters, true);
  pq_own_thread = NULL;
  thread->counting = false;
  thread->promised = 0;
  pq_leave(thread);
  thread->taken = false;
}

static bool read_config(const char *hex) {
  size_t bytes = strlen(hex) / 2;
  if (bytes > sizeof config) return false;
  for (size_t i = 0; i < bytes; i++) ((uint8_t *)&config)[i] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
  return config.version == PQ_VERSION && config.region_counters <= PQ_MOST_COUNTERS && config.sample_counters <= PQ_MOST_COUNTERS;
}

__attribute__((constructor(101))) static void attach_process(void) {
  const char *hex = secure_getenv("PERFQUET_PROBE");
  if (!hex || !read_config(hex)) return;
  void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED || madvise(page, getpagesize(), MADV_WIPEONFORK) != 0) return;
  if (pthread_key_create(&exit_key, release_thread) != 0) return;
  pq_same_process = page;
  begin_process();
  pthread_atfork(NULL, NULL, begin_process);
  pq_config = &config;
}

/* The thread that calls exit() runs no thread destructors. */
__attribute__((destructor(101))) static void detach_process(void) {
  if (pq_own_thread && *pq_same_process) {
    pthread_setspecific(exit_key, NULL);
    release_thread(pq_own_thread);
  }
}
