/* Self-sampling, preloaded into an unmodified program.
 *
 * Each thread gets its own event, whose overflow signals that very thread. The signal is one that
 * glibc sets aside for us, and the wrappers here keep the program from blocking or resetting it.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

#include "probe.h"

extern int __libc_allocate_rtsig(int high);

static int overflow_signal;

/* What the program believes is installed for the overflow signal, and for SIGIO. */
static struct sigaction believed[2];

static PQ_THREAD_LOCAL bool believed_blocked, sampling;
static PQ_THREAD_LOCAL struct pq_reading previous[PQ_MOST_COUNTERS / 4];

/* Another library's constructor may call a wrapper before ours has run. */
#define REAL(name)                                                   \
  ({                                                                 \
    static __typeof__(name) *real;                                   \
    real ? real : (real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)); \
  })

static bool owns(const struct pq_thread *thread, int fd) {
  for (int i = 0; i < thread->sample_counters.count; i++)
    if (thread->sample_counters.each[i].fd == fd) return true;
  return false;
}

static bool take_sample(struct pq_thread *thread) {
  struct pq_counters *counters = &thread->sample_counters;
  struct pq_reading now[PQ_MOST_COUNTERS / 4];
  struct pq_counts *sample = pq_reserve(thread, PQ_SAMPLE, sizeof *sample + counters->count * sizeof *sample->deltas, 0);
  if (!sample) return false;
  pq_counters_read(counters, now, false);
  sample->record.time_ns = pq_now_ns();
  sample->region = pq_innermost_region(thread);
  sample->cpu = pq_current_cpu(counters);
  sample->count = counters->count;
  for (int i = 0; i < counters->count; i++) {
    sample->deltas[i] = pq_difference(&previous[i], &now[i]);
    previous[i] = now[i];
    previous[i].retries = 0;
  }
  pq_commit(thread);
  return true;
}

static void take_deferred(struct pq_thread *thread) {
  if (!take_sample(thread)) pq_tally(PQ_LOST_SAMPLES, 1);
}

/* Returns whether the program has a handler of its own. */
static bool pass_on(const struct sigaction *action, int number, siginfo_t *info, void *context) {
  if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) return false;
  if (action->sa_flags & SA_SIGINFO) action->sa_sigaction(number, info, context);
  else action->sa_handler(number);
  return true;
}

static void on_overflow(int number, siginfo_t *info, void *context) {
  if (info->si_code != POLL_IN && info->si_code != POLL_HUP) {
    pass_on(&believed[0], number, info, context);
    return;
  }
  int saved = errno;
  struct pq_thread *thread = *pq_same_process ? pq_own_thread : NULL;
  if (!thread || !owns(thread, info->si_fd)) {
    pq_tally(PQ_MISDELIVERED, 1);
  } else if (pq_enter(thread)) {
    take_deferred(thread);
    pq_leave(thread);
  } else if (!thread->deferred) {
    thread->deferred = take_deferred;
  } else {
    pq_tally(PQ_LOST_SAMPLES, 1);
  }
  errno = saved;
}

/* When the queue of real-time signals is full the kernel sends SIGIO, which kills by default. */
static void on_sigio(int number, siginfo_t *info, void *context) {
  if (pass_on(&believed[1], number, info, context)) return;
  if (info->si_code == SI_KERNEL) {
    pq_tally(PQ_LOST_SAMPLES, 1);
  } else if (believed[1].sa_handler == SIG_DFL) {
    REAL(sigaction)(number, &believed[1], NULL);
    raise(number);
  }
}

static void install(int number, const struct sigaction *programs, struct sigaction *before) {
  struct sigaction ours = {.sa_flags = SA_RESTART | SA_ONSTACK};
  if (number == SIGIO && programs && programs->sa_handler != SIG_DFL && programs->sa_handler != SIG_IGN) ours = *programs;
  ours.sa_flags = (ours.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
  ours.sa_sigaction = number == SIGIO ? on_sigio : on_overflow;
  REAL(sigaction)(number, &ours, before);
}

static int mask_overflow(int how, sigset_t *before) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, overflow_signal);
  return REAL(pthread_sigmask)(how, &one, before);
}

static void stop_sampling(struct pq_thread *thread) {
  mask_overflow(SIG_BLOCK, NULL);
  /* A thread that blocks SIGIO has not yet heard of a full queue. */
  sigset_t pending;
  if (sigpending(&pending) == 0 && sigismember(&pending, SIGIO) && believed[1].sa_handler == SIG_DFL) pq_tally(PQ_LOST_SAMPLES, 1);
  /* An event whose descriptor the program closed stopped signalling then. */
  struct pq_reading last[PQ_MOST_COUNTERS / 4];
  pq_counters_read(&thread->sample_counters, last, true);
  if (last[0].method == PQ_NONE && sampling) pq_tally(PQ_UNSAMPLED_THREADS, 1);
  if (!thread->writing) pq_write_checks(thread, &thread->sample_counters);
  thread->deferred = NULL;
  pq_counters_close(&thread->sample_counters, true);
}

static void start_sampling(void) {
  int saved = errno;
  struct pq_thread *thread = pq_thread();
  if (thread) {
    sigset_t before;
    mask_overflow(SIG_BLOCK, &before);
    believed_blocked |= sigismember(&before, overflow_signal);
    thread->on_exit = stop_sampling;
    pq_counters_open(&thread->sample_counters, pq_config->encodings + pq_config->region_counters, pq_config->sample_counters, overflow_signal);
    pq_write_checks(thread, &thread->sample_counters);
    pq_counters_read(&thread->sample_counters, previous, true);
    mask_overflow(SIG_UNBLOCK, NULL);
  }
  sampling = thread && previous[0].method != PQ_NONE;
  if (!sampling) pq_tally(PQ_UNSAMPLED_THREADS, 1);
  errno = saved;
}

static void set_up(void) {
  if (!pq_config || pq_config->sample_counters == 0 || pq_config->sample_counters > PQ_MOST_COUNTERS / 4) return;
  int number = __libc_allocate_rtsig(0);
  if (number < 0) return;
  install(number, NULL, &believed[0]);
  install(SIGIO, NULL, &believed[1]);
  if (believed[1].sa_handler != SIG_DFL) install(SIGIO, &believed[1], NULL);
  overflow_signal = number;
  pthread_atfork(NULL, NULL, start_sampling);
  start_sampling();
}

__attribute__((constructor)) static void set_up_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (pq_config) pthread_once(&once, set_up);
}

struct start {
  void *(*routine)(void *);
  void *argument;
  bool blocked;
};

static void *run_thread(void *allocated) {
  struct start start = *(struct start *)allocated;
  free(allocated);
  believed_blocked = start.blocked;
  start_sampling();
  return start.routine(start.argument);
}

PQ_SHARED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument) {
  set_up_once();
  struct start *start = overflow_signal ? malloc(sizeof *start) : NULL;
  if (!start) return REAL(pthread_create)(thread, attributes, routine, argument);
  *start = (struct start){routine, argument, believed_blocked};
  int error = REAL(pthread_create)(thread, attributes, run_thread, start);
  if (error) free(start);
  return error;
}

/* glibc's own goes past the wrapper above. A thread's int result travels as its pointer result. */
PQ_SHARED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
  int error = pthread_create(thread, NULL, (void *(*)(void *))(void (*)(void))routine, argument);
  return error == 0 ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}

PQ_SHARED int pthread_sigmask(int how, const sigset_t *set, sigset_t *before) {
  if (!overflow_signal) return REAL(pthread_sigmask)(how, set, before);
  bool was_blocked = believed_blocked, named = set && sigismember(set, overflow_signal);
  sigset_t without;
  if (set) {
    without = *set;
    if (how != SIG_UNBLOCK) sigdelset(&without, overflow_signal);
  }
  int error = REAL(pthread_sigmask)(how, set ? &without : NULL, before);
  if (!error && set && (named || how == SIG_SETMASK)) believed_blocked = named && how != SIG_UNBLOCK;
  if (!error && before && was_blocked) sigaddset(before, overflow_signal);
  return error;
}

PQ_SHARED int sigprocmask(int how, const sigset_t *set, sigset_t *before) {
  int error = pthread_sigmask(how, set, before);
  if (error) errno = error;
  return error ? -1 : 0;
}

static bool ours(int number) { return overflow_signal && (number == overflow_signal || number == SIGIO); }

PQ_SHARED int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
  if (!ours(number)) return REAL(sigaction)(number, action, before);
  struct sigaction *slot = &believed[number == SIGIO], old = *slot;
  if (action) {
    *slot = *action;
    install(number, action, NULL);
  }
  if (before) *before = old;
  return 0;
}

static sighandler_t set_believed(int number, sighandler_t handler) {
  struct sigaction before;
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &before);
  return before.sa_handler;
}

PQ_SHARED sighandler_t signal(int number, sighandler_t handler) {
  return ours(number) ? set_believed(number, handler) : REAL(signal)(number, handler);
}

/* What `signal` means in strict ISO C. */
PQ_SHARED sighandler_t __sysv_signal(int number, sighandler_t handler) {
  return ours(number) ? set_believed(number, handler) : REAL(__sysv_signal)(number, handler);
}
