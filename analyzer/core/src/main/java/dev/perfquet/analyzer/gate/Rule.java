package dev.perfquet.analyzer.gate;

import dev.perfquet.analyzer.finding.Finding;

/// How one metric is judged. A change must pass both the tolerance, a share, and the floor, an
/// amount.
public record Rule(Worse worse, double tolerance, double floor) {
  /// The direction in which a metric gets worse. A metric with none is only context.
  public enum Worse {
    HIGHER,
    LOWER,
    NEITHER
  }

  static final String KERNEL = "kernel.";
  static final String REGION = "region.";
  private static final double MS = 1e6;

  /// Returns whether a metric belongs to one kernel or region, of which a run may have hundreds.
  static boolean perName(String metric) {
    return metric.startsWith(KERNEL) || metric.startsWith(REGION);
  }

  static Worse worse(String metric) {
    if (metric.equals(Finding.IPC)) {
      return Worse.LOWER;
    }
    // More samples, device counts or turns of a loop are as often good as bad.
    boolean context =
        metric.startsWith(Finding.SAMPLES)
            || metric.startsWith("gpu_counter.")
            || (metric.startsWith(REGION) && metric.endsWith(".count"));
    return context ? Worse.NEITHER : Worse.HIGHER;
  }

  /// Returns the largest difference that may be an artefact of how the metric is measured.
  static double floor(String metric) {
    if (perName(metric)) {
      // One more launch or miss in every run is real.
      return Unit.of(metric) != Unit.NS
          ? 0.5
          : metric.endsWith(".total_ns") ? 1_000 : metric.startsWith(KERNEL) ? 100 : 20;
    }
    return switch (metric) {
      // The kernel splits CPU time between these two by its tick.
      case "user_ns", "system_ns" -> 10 * MS;
      case Measured.GPU_BUSY -> 1_000;
      case Finding.CPU_WAIT -> 2 * MS;
      case Finding.IPC -> 0.01;
      default ->
          switch (Unit.of(metric)) {
            case NS -> MS / 2;
            case BYTES -> 1 << 20;
            case COUNT -> metric.startsWith("gpu_counter.") ? 0 : 10;
          };
    };
  }

  /// Returns the highest value that is no change from `value`.
  double above(double value) {
    return Math.max(value * (1 + tolerance), value + floor);
  }

  double below(double value) {
    return Math.min(value / (1 + tolerance), value - floor);
  }

  boolean differs(double before, double after) {
    return after > above(before) || after < below(before);
  }

  /// Returns the verdict on a change that is known to be real.
  Verdict ofChange(boolean rose) {
    return worse == Worse.NEITHER
        ? Verdict.INCONCLUSIVE
        : rose == (worse == Worse.HIGHER) ? Verdict.REGRESSION : Verdict.IMPROVEMENT;
  }
}
