/* The read protocol on planted perf pages, with a table in place of the counter registers. */
#define PQ_COUNTER_INSTRUCTION                                                        \
  "shrl $26, %%ecx\nleaq registers(%%rip), %%rax\nmovq (%%rax,%%rcx,8), %%rax\n" \
  "movq %%rax, %%rdx\nshrq $32, %%rdx"
#include "../../../../collector/probe/src/main/c/counters.c"
#include <stdio.h>

/* By the selector's top bits: general counters, the metrics register, and fixed counters. */
volatile uint64_t registers[17];

static struct perf_event_mmap_page pages[3];
static struct pq_counters set;
static struct pq_reading readings[3];

static void plant(int i, const struct pq_encoding *encoding, uint32_t index, int64_t offset, int members) {
  pages[i] = (struct perf_event_mmap_page){.index = index, .offset = offset, .pmc_width = 48, .cap_user_rdpmc = 1};
  set.each[i] = (struct pq_counter){.page = &pages[i], .encoding = encoding, .fd = -1, .members = members, .base = 1000};
  set.count = i + 1;
}

static void show(const char *name) {
  pq_counters_read(&set, readings, false);
  for (int i = 0; i < set.count; i++) printf("%s%d %ld\n%s%d.method %d\n", name, i, readings[i].value, name, i, readings[i].method);
}

int main(void) {
  set.rseq = own_rseq();
  static const struct pq_encoding plain, far_away = {.cpus = {0, 1ull << 63}}, slots = {.role = PQ_SLOTS, .config = {0x400}},
                                         retiring = {.role = PQ_METRIC, .config = {0x8000}}, backend = {.role = PQ_METRIC, .config = {0x8300}};
  /* The kernel starts a counter below zero, so that it overflows. */
  registers[0] = (1ull << 48) - 100;
  plant(0, &plain, 1, 5000, 1);
  show("negative");
  plant(0, &plain, 0, 5000, 1);
  show("stopped");
  plant(0, &far_away, 0, 5000, 1);
  show("elsewhere");
  registers[16] = 255000;
  registers[8] = 0x99000033;
  plant(0, &slots, 0x40000004, -1, 3);
  plant(1, &retiring, 0x20000001, -1, 0);
  plant(2, &backend, 0x20000001, -1, 0);
  show("topdown");
  return 0;
}
