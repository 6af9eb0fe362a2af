// Spends its time in one C++ function, whose name must come out demangled.
#include <ctime>

namespace geometry {
template <typename T> struct Mesh {
  __attribute__((noinline)) static void refine(volatile T &sum) {
    while (std::clock() < CLOCKS_PER_SEC / 5)
      for (int i = 0; i < 1000000; i++) sum = sum + i;
  }
};
} // namespace geometry

int main() {
  volatile long sum = 0;
  geometry::Mesh<long>::refine(sum);
  return 0;
}
