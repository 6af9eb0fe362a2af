package dev.perfquet.analyzer.contention;

import dev.perfquet.analyzer.corruption.CounterEstimated;
import dev.perfquet.analyzer.evidence.CounterTotals;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Finds hardware events that took turns on too few counters.
public final class PmuShared implements Check {
  @Override
  public CheckKind kind() {
    return CheckKind.PMU_SHARED;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    String lack = evidence.lacksCounters();
    return lack != null
            || evidence.counters().all().stream().anyMatch(CounterTotals.Total::hardware)
        ? lack
        : "the run has no hardware counters";
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    List<CounterTotals.Total> waiting =
        evidence.counters().all().stream()
            .filter(total -> total.hardware() && total.runningNs() < total.enabledNs())
            .toList();
    if (waiting.isEmpty()) {
      return;
    }
    double share =
        waiting.stream().mapToDouble(CounterTotals.Total::runningShare).average().orElseThrow();
    String events =
        waiting.stream().map(CounterTotals.Total::event).collect(Collectors.joining(", "));
    findings.accept(
        finding(
                Severity.warningIf(share < CounterEstimated.NEARLY_WHOLE),
                events,
                Words.count(waiting.size(), "event")
                    + " had to wait for a hardware counter, and ran "
                    + Words.percent(share)
                    + " of the time on average: "
                    + events
                    + ".",
                "Count fewer events in one run, stop other profilers, or free a counter with `sysctl kernel.nmi_watchdog=0`.")
            .with("running_share", share)
            .with("count", waiting.size()));
  }
}
