/* Workloads with a known truth. Usage: work MODE AMOUNT */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORK __attribute__((noinline))

static long amount;
static volatile unsigned long sink;

static long used_ms(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

WORK void burn(long ms) {
  for (long until = used_ms() + ms; used_ms() < until;)
    for (int i = 0; i < 100000; i++) sink += i;
}

#define SHARE(name)                                  \
  WORK void name(long ms) {                          \
    for (long until = used_ms() + ms; used_ms() < until;) \
      for (int i = 0; i < 100000; i++) sink += i ^ sizeof #name; \
  }
SHARE(most)
SHARE(middle)
SHARE(least)

static void touch_pages(long pages) {
  char *memory = mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, pages * 4096, MADV_NOHUGEPAGE);
  for (long i = 0; i < pages; i++) memory[i * 4096] = 1;
  munmap(memory, pages * 4096);
}

static void *busy_thread(void *name) {
  pthread_setname_np(pthread_self(), name);
  touch_pages(10000);
  burn(amount);
  return NULL;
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

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  const char *mode = argv[1];
  amount = atol(argv[2]);
  if (!strcmp(mode, "spin")) {
    create("started");
    burn(amount);
    create("finished");
  } else if (!strcmp(mode, "until-told")) {
    create("started");
    while (access("stop", F_OK) != 0) burn(5);
    create("finished");
  } else if (!strcmp(mode, "shares")) {
    for (int i = 0; i < 10; i++) most(amount * 6 / 100), middle(amount * 3 / 100), least(amount / 100);
  } else if (!strcmp(mode, "family")) {
    /* Two processes of two busy threads each, on one CPU. */
    pin(sched_getcpu());
    pid_t child = fork();
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, busy_thread, child ? "parent-a" : "child-a");
    pthread_create(&threads[1], NULL, busy_thread, child ? "parent-b" : "child-b");
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    if (child) waitpid(child, NULL, 0);
  } else if (!strcmp(mode, "migrate")) {
    for (int i = 0; i < 40; i++) pin(i % 2), burn(amount / 40);
  } else if (!strcmp(mode, "faults")) {
    /* Faults only between the files "go" and "faulted", then as many again if told "more". */
    create("started");
    await("go");
    for (long i = 0; i < amount; i += 1000) touch_pages(1000);
    create("faulted");
    await("stop");
    if (access("more", F_OK) == 0) usleep(500000), touch_pages(100);
  } else if (!strcmp(mode, "state")) {
    /* A shell would reset the mask before a script could show it. */
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
      if (!strncmp(line, "SigBlk", 6) || !strncmp(line, "SigIgn", 6) || !strncmp(line, "Umask", 5))
        fputs(line, stdout);
    fclose(status);
    for (char **variable = environ; *variable; variable++)
      if (strncmp(*variable, "_=", 2) && strncmp(*variable, "PERFQUET_", 9) && !strstr(*variable, "libperfquet")) puts(*variable);
    fflush(stdout);
    return system("cat /proc/$PPID/limits; ls /proc/$PPID/fd; nice");
  } else {
    return 2;
  }
  return 0;
}
