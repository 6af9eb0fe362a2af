package dev.perfquet.formats.table;

import org.jspecify.annotations.Nullable;

/// A stable sort of positions by key that is linear on input made of a few ascending runs, as the
/// records of several CPUs are.
public final class Order {
  private Order() {}

  /// Returns the positions of the first `count` keys in ascending order, or null if they are in
  /// order.
  public static int @Nullable [] of(long[] keys, int count) {
    return runEnd(keys, 0, count) >= count
        ? null
        : sort(keys, count, new int[count], new int[count]);
  }

  /// Sorts without allocating, and returns whichever of the two work arrays holds the result.
  public static int[] sort(long[] keys, int count, int[] work, int[] spare) {
    for (int i = 0; i < count; i++) {
      work[i] = i;
    }
    int[] from = work;
    int[] to = spare;
    while (runEnd(keys, from, 0, count) < count) {
      for (int start = 0; start < count; ) {
        int middle = runEnd(keys, from, start, count);
        int end = Math.min(count, runEnd(keys, from, middle, count));
        int left = start;
        int right = middle;
        for (int i = start; i < end; i++) {
          boolean takeLeft =
              right == end || (left < middle && keys[from[left]] <= keys[from[right]]);
          to[i] = takeLeft ? from[left++] : from[right++];
        }
        start = end;
      }
      int[] merged = to;
      to = from;
      from = merged;
    }
    return from;
  }

  private static int runEnd(long[] keys, int start, int count) {
    int end = start + 1;
    while (end < count && keys[end - 1] <= keys[end]) {
      end++;
    }
    return end;
  }

  private static int runEnd(long[] keys, int[] order, int start, int count) {
    int end = start + 1;
    while (end < count && keys[order[end - 1]] <= keys[order[end]]) {
      end++;
    }
    return end;
  }
}
