/* The shipped critical section, with an instruction that reveals its CPU in place of rdpmc. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/rseq.h>

/* The pauses give an interrupt time to come between the check and the instruction. */
#define PQ_COUNTER_INSTRUCTION "pause\npause\nrdtscp\nmovl %%ecx, %%eax\nandl $0xfff, %%eax\nxorl %%edx, %%edx"
#include "../../../../collector/probe/src/main/c/guard.h"
#include "storm.h"

static __attribute__((noinline)) void weather(const char *name, volatile struct pq_rseq *rseq, volatile uint64_t *arm) {
  long reads = 0, aborts = 0, wrong = 0, migrations = 0;
  volatile uint32_t index = 1;
  int last = 0;
  /* On a busy host the thread sleeps through many moves, so storms go on until it has seen enough. */
  for (start_storm(2000); !storm_over || migrations < 10000;) {
    if (storm_over) start_storm(2000);
    int cpu = rseq->cpu_id;
    uint64_t ran_on;
    enum pq_guard outcome = pq_guarded_read(arm, &rseq->cpu_id, cpu, &index, 1, &ran_on);
    aborts += outcome == PQ_ABORTED;
    reads += outcome == PQ_READ;
    wrong += outcome == PQ_READ && ran_on != (uint64_t)cpu;
    migrations += cpu != last;
    last = cpu;
  }
  printf("%s.reads %ld\n%s.aborts %ld\n%s.wrong %ld\n%s.migrations %ld\n", name, reads, name, aborts, name, wrong, name, migrations);
}

int main(void) {
  volatile struct pq_rseq *rseq = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
  uint64_t nowhere;
  weather("guarded", rseq, &rseq->section);
  weather("disarmed", rseq, &nowhere);
  return 0;
}
