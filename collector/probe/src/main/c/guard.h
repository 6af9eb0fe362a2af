/* The counter instruction, inside an rseq critical section.
 *
 * On a hybrid CPU the instruction faults on a core that lacks the counter, and a thread can be moved
 * there right after checking that it is not. Inside the section, the kernel answers any preemption,
 * migration or signal by jumping to the abort label, so the check and the read cannot be parted.
 */
#ifndef PERFQUET_GUARD_H
#define PERFQUET_GUARD_H

#include <stdint.h>

enum pq_guard { PQ_READ, PQ_STALE, PQ_ABORTED };

/* The part of the kernel's struct rseq that every version has. Only `section` may be written. */
struct pq_rseq {
  uint32_t cpu_id_start;
  int32_t cpu_id;
  uint64_t section;
};

/* Labels 1 to 4 are the section's start, its end, its descriptor and the abort handler. */
#define PQ_DESCRIPTOR                \
  ".pushsection __rseq_cs, \"aw\"\n" \
  ".balign 32\n"                     \
  "3: .long 0, 0\n"                  \
  ".quad 1f, 2f - 1f, 4f\n"          \
  ".popsection\n"

/* Reads counter `index - 1` if the thread is still on `cpu` and `*page_index` is still `index`.
 * `arm` is where the kernel looks for the section: the `section` of the same rseq area as `cpu_id`. */
static inline __attribute__((always_inline)) enum pq_guard
pq_guarded_read(volatile uint64_t *arm, const volatile int32_t *cpu_id, int32_t cpu,
                const volatile uint32_t *page_index, uint32_t index, uint64_t *value) {
  uint32_t outcome = PQ_STALE;
#if defined(__x86_64__)
#ifndef PQ_COUNTER_INSTRUCTION
#define PQ_COUNTER_INSTRUCTION "rdpmc"
#endif
  uint64_t low, high, selector = index - 1;
  __asm__ volatile(PQ_DESCRIPTOR
                   "leaq 3b(%%rip), %%rax\n"
                   "movq %%rax, %[arm]\n"
                   "1: cmpl %[cpu], %[cpu_id]\n"
                   "jne 5f\n"
                   "cmpl %[index], %[page_index]\n"
                   "jne 5f\n" PQ_COUNTER_INSTRUCTION "\n"
                   "2: movl %[read], %[outcome]\n"
                   "jmp 5f\n"
                   /* glibc's signature, as the operand of an undefined instruction. */
                   ".byte 0x0f, 0xb9, 0x3d\n"
                   ".long 0x53053053\n"
                   "4: movl %[aborted], %[outcome]\n"
                   "5:\n"
                   : "=&a"(low), "=&d"(high), "+&c"(selector), [outcome] "+&r"(outcome), [arm] "=m"(*arm)
                   : [cpu] "r"(cpu), [cpu_id] "m"(*cpu_id), [index] "r"(index),
                     [page_index] "m"(*page_index), [read] "i"(PQ_READ), [aborted] "i"(PQ_ABORTED)
                   : "cc", "memory");
  *value = high << 32 | (uint32_t)low;
#elif defined(__aarch64__)
  /* Each counter has its own instruction: 31 event counters, then cycles, then instructions. */
  if (index > 33) return PQ_STALE;
  register uint64_t result __asm__("x9");
  __asm__ volatile(PQ_DESCRIPTOR
                   "adrp x9, 3b\n"
                   "add x9, x9, :lo12:3b\n"
                   "str x9, %[arm]\n"
                   "1: ldr w9, %[cpu_id]\n"
                   "cmp w9, %w[cpu]\n"
                   "b.ne 5f\n"
                   "ldr w9, %[page_index]\n"
                   "cmp w9, %w[index]\n"
                   "b.ne 5f\n"
                   "adr x9, 6f - 16\n"
                   "add x9, x9, %w[index], uxtw #4\n"
                   "br x9\n"
                   ".macro pq_entry encoding\n"
                   "hint #36\n" /* bti j */
                   ".inst \\encoding\n"
                   "b 2f\n"
                   "nop\n"
                   ".endm\n"
                   "6: .set .Lpq_counter, 0\n"
                   ".rept 31\n"
                   "pq_entry (0xd53be809+(.Lpq_counter<<5))\n" /* mrs x9, pmevcntrN_el0 */
                   ".set .Lpq_counter, .Lpq_counter + 1\n"
                   ".endr\n"
                   "pq_entry 0xd53b9d09\n" /* pmccntr_el0 */
                   "pq_entry 0xd53b9409\n" /* pmicntr_el0 */
                   ".purgem pq_entry\n"
                   "2: mov %w[outcome], %[read]\n"
                   "b 5f\n"
                   ".inst 0xd428bc00\n" /* glibc's signature */
                   "4: mov %w[outcome], %[aborted]\n"
                   "5:\n"
                   : "=&r"(result), [outcome] "+&r"(outcome), [arm] "=Q"(*arm)
                   : [cpu] "r"(cpu), [cpu_id] "Q"(*cpu_id), [index] "r"(index),
                     [page_index] "Q"(*page_index), [read] "i"(PQ_READ), [aborted] "i"(PQ_ABORTED)
                   : "cc", "memory");
  *value = result;
#else
#error "perfquet records on x86-64 and arm64"
#endif
  return outcome;
}

#endif
