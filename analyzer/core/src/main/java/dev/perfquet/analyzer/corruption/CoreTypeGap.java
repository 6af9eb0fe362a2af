package dev.perfquet.analyzer.corruption;

import dev.perfquet.analyzer.evidence.CounterTotals;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.table.Counters;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds time that a hybrid CPU spent on a core type that lacks an event.
public final class CoreTypeGap implements Check {
  private static final String ADVICE =
      "Pin the program to the cores that have the event (taskset), or choose one that all cores have.";
  private static final double WARNING_SHARE = 0.01;

  @Override
  public CheckKind kind() {
    return CheckKind.CORE_TYPE_GAP;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    return evidence.lacksReads() == null ? null : evidence.lacksCounters();
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    for (CounterTotals.Total total :
        evidence.lacksCounters() == null
            ? evidence.counters().all()
            : List.<CounterTotals.Total>of()) {
      double share =
          total.otherCoreTypeNs() / (double) (total.otherCoreTypeNs() + total.enabledNs());
      if (share > 0) {
        findings.accept(
            finding(
                    Severity.warningIf(share >= WARNING_SHARE),
                    total.event(),
                    total.event()
                        + " leaves out the "
                        + Words.percent(share)
                        + " of the time that was spent on cores that lack it.",
                    ADVICE)
                .with("share", share)
                .tainting(total.metrics()));
      }
    }
    evidence.readsWithout(
        Counters.OTHER_CORE_TYPE,
        (event, sum) -> {
          double share = sum.uncounted(Counters.OTHER_CORE_TYPE) / (double) sum.rows();
          findings.accept(
              finding(
                      Severity.warningIf(share >= WARNING_SHARE),
                      event,
                      Words.percent(share)
                          + " of the reads of "
                          + event
                          + " in the program have no value, as their thread was on a core that lacks it.",
                      ADVICE)
                  .with("share", share)
                  .with("count", sum.uncounted(Counters.OTHER_CORE_TYPE)));
        });
  }
}
