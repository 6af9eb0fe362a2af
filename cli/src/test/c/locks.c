/* Threads that sleep on futexes. Usage: locks convoy|idle */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER, queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER;
static atomic_bool done;

__attribute__((noinline)) void audit_ledger(void) {
  pthread_mutex_lock(&ledger_lock);
  usleep(20000);
  pthread_mutex_unlock(&ledger_lock);
  usleep(1000);
}

static void *auditor(void *unused) {
  pthread_setname_np(pthread_self(), "auditor");
  for (int i = 0; i < 25; i++) audit_ledger();
  done = 1;
  return unused;
}

static void *clerk(void *unused) {
  pthread_setname_np(pthread_self(), "clerk");
  while (!done) {
    pthread_mutex_lock(&ledger_lock);
    pthread_mutex_unlock(&ledger_lock);
    usleep(500);
  }
  return unused;
}

static void *idler(void *unused) {
  pthread_mutex_lock(&queue_lock);
  while (!done) pthread_cond_wait(&work_came, &queue_lock);
  pthread_mutex_unlock(&queue_lock);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t threads[4];
  int convoy = argc > 1 && !strcmp(argv[1], "convoy");
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, i == 0 ? auditor : convoy ? clerk : idler, NULL);
  for (int i = 0; i < 4; i++) {
    pthread_join(threads[i], NULL);
    pthread_mutex_lock(&queue_lock);
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_broadcast(&work_came);
  }
}
