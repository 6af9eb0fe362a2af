package dev.perfquet.analyzer.corruption;

import dev.perfquet.analyzer.evidence.CounterTotals;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.Runs;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds counters that are not supported, or that never ran in some or all intervals.
public final class CounterDead implements Check {
  @Override
  public CheckKind kind() {
    return CheckKind.COUNTER_DEAD;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    return evidence.lacksCounters();
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    for (CounterTotals.Total total : evidence.counters().all()) {
      if (total.has(Counters.NOT_SUPPORTED) || total.has(Counters.NOT_COUNTED)) {
        findings.accept(
            describe(total, "record".equals(evidence.info().text(Runs.SOURCE)))
                .with("running_share", total.runningShare())
                .tainting(total.metrics()));
      }
    }
  }

  private Finding describe(CounterTotals.Total total, boolean recordedHere) {
    String event = total.event();
    String fewer = "Count fewer events at once, make groups smaller, or stop other profilers.";
    if (total.value() != null) {
      boolean slight =
          total.uncountedShare() > 0 && total.uncountedShare() < 1 - CounterEstimated.NEARLY_WHOLE;
      return finding(
          Severity.warningIf(!slight),
          event,
          event
              + " is incomplete: it did not run in some intervals or places, which its total leaves out.",
          fewer);
    }
    // `record` refuses an unsupported event that was asked for, so this one was only a default.
    return total.has(Counters.NOT_SUPPORTED)
        ? finding(
            Severity.warningIf(!recordedHere),
            event,
            event + " is not supported on this CPU, so it has no value.",
            "Choose another event, or a host that has this one.")
        : finding(
            Severity.WARNING, event, event + " never got a counter, so it has no value.", fewer);
  }
}
