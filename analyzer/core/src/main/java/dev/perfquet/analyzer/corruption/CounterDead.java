package dev.perfquet.analyzer.corruption;

import dev.perfquet.analyzer.evidence.CounterTotals;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.Reads;
import dev.perfquet.formats.table.Runs;
import java.util.List;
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
    return evidence.lacksReads() == null ? null : evidence.lacksCounters();
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    for (String status : List.of(Reads.UNAVAILABLE, Counters.NOT_COUNTED)) {
      evidence.readsWithout(
          status,
          (event, sum) ->
              findings.accept(
                  finding(
                          Severity.WARNING,
                          event,
                          Words.count(sum.uncounted(status))
                              + " of "
                              + Words.count(sum.rows(), "read")
                              + " of "
                              + event
                              + " in the program have no value, as their thread had no counter for it.",
                          "Read fewer events, raise the program's limit of open files, and check that it does not close descriptors that are not its own.")
                      .with("running_share", 1 - sum.uncounted(status) / (double) sum.rows())
                      .with("count", sum.uncounted(status))));
    }
    for (CounterTotals.Total total :
        evidence.lacksCounters() == null
            ? evidence.counters().all()
            : List.<CounterTotals.Total>of()) {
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
