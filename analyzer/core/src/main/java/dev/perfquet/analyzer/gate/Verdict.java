package dev.perfquet.analyzer.gate;

import java.util.Comparator;
import java.util.stream.Stream;

/// What is said of one metric, or of a whole comparison.
public enum Verdict {
  REGRESSION,
  UNTRUSTED,
  INCONCLUSIVE,
  IMPROVEMENT,
  UNCHANGED;

  /// Returns the verdict that matters most, which is the one declared first.
  static Verdict overall(Stream<Verdict> verdicts) {
    return verdicts.min(Comparator.naturalOrder()).orElse(INCONCLUSIVE);
  }
}
