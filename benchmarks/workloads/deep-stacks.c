// Spins under about 25 frames, along a few hundred different paths, for argv[1] milliseconds.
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
  while (clock() < end) {
    for (int i = 0; i < 100; i++) parse(20);
  }
}
