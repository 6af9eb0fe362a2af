/* A server's loop, marked with regions. Its planted problem: three of 200 requests stall for 25 ms
 * in a flush, and so miss a deadline of 10 ms. */
#include <perfquet.h>
#include <stdint.h>
#include <unistd.h>

static volatile uint64_t sink;

__attribute__((noinline)) static void parse(int size) {
  perfquet_begin("parse");
  for (int i = 0; i < size; i++) sink = sink * 1099511628211u ^ i;
  perfquet_end();
}

__attribute__((noinline)) static void render(int size) {
  perfquet_begin("render");
  for (int i = 0; i < size; i++) sink += (sink >> 3) + i;
  perfquet_end();
}

int main(void) {
  for (int request = 0; request < 200; request++) {
    perfquet_begin("request");
    parse(150000 + request * 7919 % 100000);
    render(400000 + request * 104729 % 500000);
    if (request % 70 == 40) usleep(25000);
    perfquet_end();
    usleep(500);
  }
  return 0;
}
