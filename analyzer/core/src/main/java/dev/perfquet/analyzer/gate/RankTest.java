package dev.perfquet.analyzer.gate;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.jspecify.annotations.Nullable;

/// The Mann-Whitney test for samples of two given sizes, and the Hodges-Lehmann interval that goes
/// with it.
final class RankTest {
  /// The exact distribution is used while it takes no more steps than this, as for 100 runs a side.
  private static final long EXACT_STEPS = 1_000_000;

  /// A ratio and its 95% interval. A bound that the runs are too few to give is 0 or infinite.
  record Ratio(double estimate, double low, double high) {}

  private final int m;
  private final int n;
  private final double @Nullable [] cumulative;

  RankTest(int m, int n) {
    this.m = m;
    this.n = n;
    cumulative =
        (long) Math.min(m, n) * m * n <= EXACT_STEPS ? exact(Math.min(m, n), Math.max(m, n)) : null;
  }

  /// The orderings with each U are counted by the coefficients of a Gaussian binomial. Only the
  /// lower half is built.
  private static double[] exact(int few, int many) {
    double[] shares = new double[few * many / 2 + 1];
    shares[0] = 1;
    double orderings = 1;
    for (int i = 1; i <= few; i++) {
      for (int u = shares.length - 1; u >= many + i; u--) {
        shares[u] -= shares[u - many - i];
      }
      for (int u = i; u < shares.length; u++) {
        shares[u] += shares[u - i];
      }
      orderings = orderings * (many + i) / i;
    }
    double sum = 0;
    for (int u = 0; u < shares.length; u++) {
      sum += shares[u];
      shares[u] = sum / orderings;
    }
    return shares;
  }

  /// Returns the chance that at most `u` pairs are out of order, if the samples come from one
  /// distribution.
  double atMost(long u) {
    long pairs = (long) m * n;
    if (u < 0 || u >= pairs) {
      return u < 0 ? 0 : 1;
    }
    if (cumulative == null) {
      return NormalDistribution.of(pairs / 2.0, Math.sqrt(pairs * (m + n + 1.0) / 12))
          .cumulativeProbability(u + 0.5);
    }
    return u < cumulative.length ? cumulative[(int) u] : 1 - cumulative[(int) (pairs - u - 1)];
  }

  /// Returns the one-sided p-value for `high` lying above `low`. Both are sorted. A tie counts
  /// against, so ties can only make the test more careful.
  double above(double[] high, double[] low) {
    long outOfOrder = 0;
    int lower = 0;
    for (double value : high) {
      while (lower < low.length && low[lower] < value) {
        lower++;
      }
      outOfOrder += low.length - lower;
    }
    return atMost(outOfOrder);
  }

  /// Returns the median, on logs, of the ratios of all pairs.
  Ratio ratio(double[] baseline, double[] candidate) {
    double[] logs = new double[m * n];
    int next = 0;
    for (double before : baseline) {
      for (double after : candidate) {
        logs[next++] = after == before ? 0 : Math.log(after / before);
      }
    }
    Arrays.sort(logs);
    int cut = -1;
    for (int step = Integer.highestOneBit(logs.length); step > 0; step /= 2) {
      cut += atMost((long) cut + step) <= 0.025 ? step : 0;
    }
    return new Ratio(
        Math.exp(Robust.middle(logs)),
        cut < 0 ? 0 : Math.exp(logs[cut]),
        cut < 0 ? Double.POSITIVE_INFINITY : Math.exp(logs[logs.length - 1 - cut]));
  }

  /// Returns whether a p-value meets a level, allowing for rounding: three runs a side give exactly
  /// 0.05.
  static boolean meets(double p, double level) {
    return p <= level * (1 + 1e-9);
  }

  /// Returns the fewest runs a side that can give a p-value of `level`.
  static int runsToReach(double level) {
    int runs = 1;
    while (!meets(new RankTest(runs, runs).atMost(0), level)) {
      runs++;
    }
    return runs;
  }

  /// Returns p-values adjusted by Holm's method.
  static double[] holm(double[] p) {
    double[] adjusted = new double[p.length];
    double highest = 0;
    int left = p.length;
    for (int i :
        IntStream.range(0, p.length)
            .boxed()
            .sorted(Comparator.comparingDouble(i -> p[i]))
            .toList()) {
      highest = Math.max(highest, Math.min(1, p[i] * left--));
      adjusted[i] = highest;
    }
    return adjusted;
  }
}
