package dev.perfquet.analyzer.gate;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/// The energy statistic of every split of a stretch of values, in n log n steps where its
/// definition takes n squared.
final class Energy {
  record Split(int at, double score) {}

  /// The values in ascending order, and for each the sum of its distances to all others.
  private final double[] sorted;

  private final double[] distances;

  /// For each point of the stretch, its place in `sorted`.
  private final int[] ranks;

  Energy(double[] values) {
    int n = values.length;
    sorted = Robust.sorted(values);
    ranks = new int[n];
    Arrays.setAll(ranks, i -> Arrays.binarySearch(sorted, values[i]));
    distances = new double[n];
    distances[0] = Arrays.stream(sorted).map(value -> value - sorted[0]).sum();
    for (int i = 1; i < n; i++) {
      distances[i] = distances[i - 1] + (2.0 * i - n) * (sorted[i] - sorted[i - 1]);
    }
  }

  /// Takes a stretch on logs, with extremes too few to be a level pulled in. It returns null if the
  /// stretch is too short or too flat to hold a change.
  static @Nullable Energy of(double[] values, int from, int to, Rule rule) {
    if (to - from < 2 * ChangePoints.SHORTEST) {
      return null;
    }
    double[] stretch = Arrays.copyOfRange(values, from, to);
    double[] order = Robust.sorted(stretch);
    double low = order[ChangePoints.SHORTEST - 1];
    double high = order[order.length - ChangePoints.SHORTEST];
    Arrays.setAll(
        stretch,
        i ->
            Math.log1p(
                (Math.clamp(stretch[i], low, high) - low)
                    / Math.max(Math.abs(low), Math.max(rule.floor(), 1e-9))));
    return rule.differs(low, high) ? new Energy(stretch) : null;
  }

  void shuffle(SplittableRandom random) {
    for (int i = ranks.length - 1; i > 0; i--) {
      int other = random.nextInt(i + 1);
      int rank = ranks[i];
      ranks[i] = ranks[other];
      ranks[other] = rank;
    }
  }

  /// Moves points one by one from the right part to the left. A Fenwick tree gives each one's
  /// distance to the left part.
  Split best() {
    int n = ranks.length;
    int[] counts = new int[n + 1];
    double[] sums = new double[n + 1];
    double left = 0;
    double across = 0;
    double right = Arrays.stream(ranks).mapToDouble(rank -> distances[rank]).sum() / 2;
    double leftSum = 0;
    int bestAt = 0;
    double bestScore = Double.NEGATIVE_INFINITY;
    for (int size = 1; size <= n - ChangePoints.SHORTEST; size++) {
      int rank = ranks[size - 1];
      double value = sorted[rank];
      int below = 0;
      double belowSum = 0;
      for (int i = rank; i > 0; i -= i & -i) {
        below += counts[i];
        belowSum += sums[i];
      }
      double toLeft = value * (2.0 * below - (size - 1)) + leftSum - 2 * belowSum;
      double toRight = distances[rank] - toLeft;
      left += toLeft;
      right -= toRight;
      across += toRight - toLeft;
      leftSum += value;
      for (int i = rank + 1; i <= n; i += i & -i) {
        counts[i]++;
        sums[i] += value;
      }
      double a = size;
      double b = n - size;
      double score = 2 * (across - left * b / (a - 1) - right * a / (b - 1)) / n;
      if (size >= ChangePoints.SHORTEST && score > bestScore) {
        bestAt = size;
        bestScore = score;
      }
    }
    return new Split(bestAt, bestScore);
  }
}
