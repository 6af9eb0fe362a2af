package dev.perfquet.analyzer.corruption;

import dev.perfquet.analyzer.evidence.CounterTotals;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.table.Counters;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds counts that were scaled up from part of the time.
public final class CounterEstimated implements Check {
  /// A counter that ran at least this share of the time is off by too little to warn of.
  public static final double NEARLY_WHOLE = 0.99;

  @Override
  public CheckKind kind() {
    return CheckKind.COUNTER_ESTIMATED;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    return evidence.lacksCounters();
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    for (CounterTotals.Total total : evidence.counters().all()) {
      if (total.has(Counters.ESTIMATED)) {
        findings.accept(
            finding(
                    Severity.warningIf(total.runningShare() < NEARLY_WHOLE),
                    total.event(),
                    total.event()
                        + " is an estimate, scaled up from the "
                        + Words.percent(total.runningShare())
                        + " of the time that it was counting.",
                    "For an exact count, count fewer events in one run.")
                .with("running_share", total.runningShare())
                .tainting(total.metrics()));
      }
    }
  }
}
