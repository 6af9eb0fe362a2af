/* Programs that use the probe, each with a known truth. Usage: regions MODE [AMOUNT] */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <perfquet.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "seal.h"

#define MODE(name) (!strcmp(mode, name))

static long amount;
static volatile unsigned long sink;
static atomic_long alarms, own_signals;
static int misdirect;

static long used_us(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

static void burn(long us) {
  for (long until = used_us() + us; used_us() < until;)
    for (int i = 0; i < 30000; i++) sink += i;
}

static void region(const char *name, long us) {
  perfquet_begin(name);
  if (us) burn(us);
  perfquet_end();
}

static void pin(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  sched_setaffinity(0, sizeof set, &set);
}

static void create(const char *name) { fclose(fopen(name, "w")); }

static void await(const char *name) {
  while (access(name, F_OK) != 0) usleep(2000);
}

static void show_resources(const char *when) {
  long descriptors = 0, pages = 0;
  DIR *folder = opendir("/proc/self/fd");
  while (readdir(folder)) descriptors++;
  closedir(folder);
  FILE *statm = fopen("/proc/self/statm", "r");
  if (fscanf(statm, "%*d %ld", &pages) != 1) abort();
  fclose(statm);
  printf("%s.descriptors %ld\n%s.pages %ld\n", when, descriptors, when, pages);
}

static void *short_thread(void *unused) {
  region("short", 0);
  return unused;
}

static void *pool_thread(void *unused) {
  for (long i = 0; i < amount; i++) {
    region("task", 0);
    if (i % 500 == 0) usleep(1000);
  }
  return unused;
}

static void count(int number) { ++*(number == SIGALRM ? &alarms : &own_signals); }

/* Blocks every signal, as xz's workers do, or takes the alarms. */
static void *sampled_thread(void *blocking) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(blocking ? SIG_SETMASK : SIG_UNBLOCK, &all, NULL);
  perfquet_begin("busy");
  for (int fd = 3; misdirect && fd < 1100; fd++)
    if (fcntl(fd, F_GETSIG) > 0) fcntl(fd, F_SETOWN, getpid());
  burn(amount * 1000);
  perfquet_end();
  return NULL;
}

static void run_threads(int count, void *(*routine)(void *)) {
  pthread_t threads[count];
  for (long i = 0; i < count; i++) pthread_create(&threads[i], NULL, routine, (void *)(i % 2));
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void *rival(void *unused) {
  burn(60000);
  return unused;
}

static void overwrite_ring(void) {
  char line[256], *start, *end;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps))
    if (strstr(line, "memfd:perfquet") && sscanf(line, "%p-%p", &start, &end) == 2) {
      for (char *at = start + 4096; at < end; at++) *at = rand();
      *(volatile long *)start += amount;
    }
  fclose(maps);
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  amount = argc > 2 ? atol(argv[2]) : 0;
  if (MODE("nested")) {
    perfquet_end();
    for (int i = 0; i < 20; i++) {
      char name[] = "outer";
      errno = 77;
      perfquet_begin(name);
      if (errno != 77) return 1;
      name[0] = 'X';
      region("inner", 3000);
      usleep(2000);
      perfquet_end();
    }
  } else if (MODE("migrate")) {
    for (int cpu = 0; cpu < 2; cpu++) pin(cpu), region(cpu ? "little" : "big", 20000);
    perfquet_begin("both");
    pin(0), burn(10000), pin(1), burn(10000), pin(0);
    perfquet_end();
  } else if (MODE("slow")) {
    pin(sched_getcpu());
    for (int i = 0; i < 100; i++) {
      pthread_t thread;
      perfquet_begin("parse");
      burn(200);
      if (i == 50) usleep(80000);
      perfquet_end();
      if (i == 70) {
        pthread_create(&thread, NULL, rival, NULL);
        nice(10) < 0 ? abort() : region("emit", 12000);
        pthread_join(thread, NULL);
      }
    }
  } else if (MODE("threads")) {
    for (long i = 0; i < amount; i += 4) {
      run_threads(4, short_thread);
      if (i == 4000) show_resources("early");
    }
    show_resources("late");
  } else if (MODE("pool")) {
    run_threads(4, pool_thread);
    show_resources("early");
    run_threads(4, pool_thread);
    show_resources("late");
  } else if (MODE("fork")) {
    perfquet_begin("parent");
    for (int raw = 0; raw < 2; raw++) {
      if ((raw ? _Fork() : fork()) == 0) {
        region("child", 1000);
        perfquet_end();
        perfquet_begin("before-exec");
        execl(argv[0], argv[0], "nested", NULL);
      }
      int status;
      if (wait(&status) < 0 || status != 0) return 1;
    }
    perfquet_end();
  } else if (MODE("crash")) {
    for (int i = 0; i < 1000; i++) region("done", 0);
    perfquet_begin("fatal");
    raise(SIGKILL);
  } else if (MODE("flood")) {
    perfquet_begin("whole");
    create("started");
    await("go");
    for (long i = 0; i < amount; i++) region("drop", 0);
    create("flooded");
    await("stop");
    perfquet_end();
    create("finished");
  } else if (MODE("close-all")) {
    region("before", 1000);
    syscall(SYS_close_range, 3, ~0u, 0);
    region("after", 1000);
  } else if (MODE("overwrite")) {
    region("sound", 0);
    usleep(300000);
    overwrite_ring();
    usleep(300000);
  } else if (MODE("sealed")) {
    for (int i = 0; i < 1000; i++) {
      if (i == 1) seal();
      perfquet_begin("sealed");
      perfquet_end();
    }
    _exit(0);
  } else if (MODE("ticks")) {
    perfquet_begin("step");
    fclose(fopen("started", "w"));
    for (int i = 0; i < 100; i++) usleep(1000);
    perfquet_end();
  } else if (MODE("hang")) {
    if (amount) signal(SIGTERM, SIG_IGN);
    region("step", 1000);
    perfquet_begin("step");
    for (;;) pause();
  } else if (MODE("alarms") || MODE("misdirect")) {
    misdirect = MODE("misdirect");
    for (int number = SIGRTMIN; number < NSIG; number++) signal(number, number == SIGRTMAX ? count : SIG_DFL);
    signal(SIGALRM, count);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    run_threads(8, sampled_thread);
    raise(SIGRTMAX);
    printf("alarms %ld\nown %ld\n", alarms, own_signals);
  } else if (MODE("no-queue")) {
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0});
    burn(200000);
  } else {
    return 2;
  }
  return 0;
}
