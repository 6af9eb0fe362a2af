package dev.perfquet.analyzer.gate;

import java.util.Arrays;
import java.util.List;

/// Summaries that a few wild values cannot move.
public final class Robust {
  /// Makes a median absolute deviation estimate the standard deviation of normal data.
  static final double MAD_TO_DEVIATION = 1.4826;

  private Robust() {}

  static double[] sorted(double[] values) {
    double[] sorted = values.clone();
    Arrays.sort(sorted);
    return sorted;
  }

  public static double median(double[] values) {
    return middle(sorted(values));
  }

  static double middle(double[] sorted) {
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  public static double deviation(double[] values) {
    double median = median(values);
    return MAD_TO_DEVIATION
        * median(Arrays.stream(values).map(value -> Math.abs(value - median)).toArray());
  }

  /// Returns the sum of squared distances from the mean.
  static double squares(double[] values) {
    double mean = Arrays.stream(values).average().orElse(0);
    return Arrays.stream(values).map(value -> (value - mean) * (value - mean)).sum();
  }

  public static double[] array(List<Double> values) {
    return values.stream().mapToDouble(Double::doubleValue).toArray();
  }
}
