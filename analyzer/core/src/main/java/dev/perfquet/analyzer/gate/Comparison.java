package dev.perfquet.analyzer.gate;

import java.util.List;
import org.jspecify.annotations.Nullable;

/// Everything that is said of a candidate against a baseline. Every output format renders this.
///
/// @param obstacle the runs or the difference that keep any metric from being compared; null if
///   there is none
/// @param tooFew why the gate could not have failed, whatever the candidate did; null if it could
/// @param metrics the gated ones first
public record Comparison(
    Verdict verdict,
    @Nullable String obstacle,
    @Nullable String tooFew,
    List<Measured> baseline,
    List<Measured> candidate,
    List<Metric> metrics,
    List<Budget> budgets,
    List<String> notes,
    Explanation explanation) {
  /// One metric on both sides. A figure that is unknown is NaN.
  ///
  /// @param low with `high`, the ratio's 95% interval
  /// @param p for a change beyond the tolerance in the worse direction, before any correction
  /// @param noise the spread between runs, as a share
  /// @param jobNoise the spread between jobs that was allowed for
  /// @param runsNeeded about how many runs a side would settle an inconclusive metric
  /// @param onlyIn `baseline` or `candidate`, if the other side lacks it
  /// @param reason why it is untrusted
  public record Metric(
      String name,
      boolean gated,
      Rule rule,
      Verdict verdict,
      List<Double> baseline,
      List<Double> candidate,
      double ratio,
      double low,
      double high,
      double p,
      double noise,
      double jobNoise,
      @Nullable Integer runsNeeded,
      @Nullable String onlyIn,
      @Nullable String reason) {
    public double baselineMedian() {
      return median(baseline);
    }

    public double candidateMedian() {
      return median(candidate);
    }
  }

  /// A limit on the candidate's median, which needs no baseline. Within it is `UNCHANGED`.
  public record Budget(
      String name, double limit, double value, Verdict verdict, @Nullable String reason) {}

  static double median(List<Double> values) {
    return values.isEmpty() ? Double.NaN : Robust.median(Robust.array(values));
  }

  Comparison explained(Explanation by) {
    return new Comparison(
        verdict, obstacle, tooFew, baseline, candidate, metrics, budgets, notes, by);
  }
}
