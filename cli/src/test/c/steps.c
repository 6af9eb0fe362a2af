/* A fixed amount of work in two functions. Usage: steps MILLIONS_IN_PARSE */
#include <stdlib.h>

static volatile unsigned long sink;

/* Each step waits for the one before, so its time does not depend on how the code is aligned. */
#define WORK(name, factor)                                       \
  __attribute__((noinline)) void name(long millions) {           \
    unsigned long x = sink;                                      \
    for (long i = 0; i < millions * 1000000; i++) x = x * x + factor; \
    sink = x;                                                    \
  }
WORK(parse, 3)
WORK(render, 5)

int main(int argc, char **argv) {
  parse(argc > 1 ? atol(argv[1]) : 0);
  render(10);
  return 0;
}
