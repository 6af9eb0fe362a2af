/* Its planted problem: a compactor sleeps while it holds journal_lock, and three workers that need
 * the lock for a moment queue up behind it. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile uint64_t entries;
static atomic_int done;

__attribute__((noinline)) static void append_entry(void) {
  pthread_mutex_lock(&journal_lock);
  entries++;
  pthread_mutex_unlock(&journal_lock);
}

__attribute__((noinline)) static void compact_journal(void) {
  pthread_mutex_lock(&journal_lock);
  usleep(20000);
  pthread_mutex_unlock(&journal_lock);
}

static void *run_worker(void *unused) {
  pthread_setname_np(pthread_self(), "worker");
  while (!done) {
    for (volatile int i = 0; i < 200000; i++) continue;
    append_entry();
    usleep(1000);
  }
  return unused;
}

static void *run_compactor(void *unused) {
  pthread_setname_np(pthread_self(), "compactor");
  for (int round = 0; round < 25; round++) {
    compact_journal();
    usleep(8000);
  }
  done = 1;
  return unused;
}

int main(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) {
    if (pthread_create(&threads[i], NULL, i == 0 ? run_compactor : run_worker, NULL) != 0) return 1;
  }
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  return 0;
}
