// Spins for argv[1] milliseconds under argv[2] frames, or 20, along a few hundred different paths.
#include <stdlib.h>
#include <time.h>

static volatile unsigned state = 1;

#define STEP(name, left, right)                      \
  __attribute__((noipa)) void name(int depth) {      \
    state = state * 1103515245 + 12345;              \
    if (depth == 0) {                                \
      for (int i = 0; i < 3000; i++) state += i;     \
    } else if (depth < 8 && (state >> 16 & 1) != 0) { \
      left(depth - 1);                               \
    } else {                                         \
      right(depth - 1);                              \
    }                                                \
    state++;                                         \
  }

void parse(int), plan(int), emit(int);
STEP(parse, emit, plan)
STEP(plan, parse, emit)
STEP(emit, plan, parse)

int main(int argc, char **argv) {
  clock_t end = (argc > 1 ? atol(argv[1]) : 1000) * (CLOCKS_PER_SEC / 1000);
  int depth = argc > 2 ? atoi(argv[2]) : 20;
  while (clock() < end) {
    for (int i = 0; i < 100; i++) parse(depth);
  }
}
