package dev.perfquet.analyzer.detail;

/// Amounts spread over equal slices of a run. Adding one takes the same time however long it lasts.
final class Bins {
  private final double widthNs;
  private final double[] partial;
  private final double[] steps;

  Bins(long durationNs, int count) {
    widthNs = durationNs / (double) count;
    partial = new double[count];
    steps = new double[count];
  }

  /// Spreads `amount` evenly from one time to another. What falls outside the run is dropped.
  void add(long fromNs, long toNs, double amount) {
    double from = fromNs / widthNs;
    double to = toNs / widthNs;
    if (to < 0 || from > partial.length) {
      return;
    }
    int first = Math.clamp((long) from, 0, partial.length - 1);
    int last = Math.clamp((long) to, 0, partial.length - 1);
    if (to <= from) {
      partial[first] += amount;
      return;
    }
    double perBin = amount / (to - from);
    partial[first] += perBin * (Math.min(to, first + 1) - Math.max(from, 0));
    if (last > first) {
      partial[last] += perBin * (Math.min(to, partial.length) - last);
      steps[first + 1] += perBin;
      steps[last] -= perBin;
    }
  }

  double widthNs() {
    return widthNs;
  }

  double[] sums() {
    double[] sums = new double[partial.length];
    double level = 0;
    for (int i = 0; i < sums.length; i++) {
      double next = level + steps[i];
      // What rounding leaves of a step that has ended is not activity.
      level = Math.abs(next) < 1e-9 * Math.abs(level) ? 0 : next;
      sums[i] = partial[i] + level;
    }
    return sums;
  }
}
