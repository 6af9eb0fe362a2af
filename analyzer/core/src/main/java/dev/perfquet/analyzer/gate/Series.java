package dev.perfquet.analyzer.gate;

import java.util.List;
import org.jspecify.annotations.Nullable;

/// One metric of one workload on one kind of host, with the verdict on its newest run. An unknown
/// figure is NaN.
///
/// @param current false if it has had no run within a day of the newest of all, and so decides
///   nothing
/// @param points oldest first, without failed runs and tainted values
/// @param expected with `lowest` and `highest`, what the runs since the last change predict
/// @param reason why it is untrusted or inconclusive
public record Series(
    String workload,
    String host,
    String metric,
    Rule rule,
    boolean current,
    List<Point> points,
    List<Change> changes,
    Verdict verdict,
    String newestRunId,
    double newest,
    double expected,
    double lowest,
    double highest,
    @Nullable String reason) {
  /// A run, or the median of the runs of one CI build, under the id of its last.
  public record Point(Measured run, double value) {}

  /// A step between two levels, each a median.
  ///
  /// @param index of the first point after it
  /// @param from the point before it
  public record Change(
      int index, Point from, Point to, double before, double after, Verdict verdict) {}
}
