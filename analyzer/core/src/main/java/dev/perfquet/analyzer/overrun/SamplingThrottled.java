package dev.perfquet.analyzer.overrun;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Runs;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Finds events that the kernel sampled less often than it was asked to.
public final class SamplingThrottled implements Check {
  @Override
  public CheckKind kind() {
    return CheckKind.SAMPLING_THROTTLED;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    String damage = evidence.damaged(Incidents.TABLE);
    return damage != null || evidence.has(Runs.HAS_SAMPLES) ? damage : "no event was sampled";
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    evidence.incidents(Incidents.THROTTLED).stream()
        .collect(
            Collectors.groupingBy(
                spell -> spell.text(Incidents.SUBJECT, "an event"),
                TreeMap::new,
                Collectors.summingLong(spell -> spell.number(Incidents.COUNT, 1))))
        .forEach(
            (event, count) ->
                findings.accept(
                    finding(
                            Severity.WARNING,
                            event,
                            "The kernel paused the sampling of "
                                + event
                                + " "
                                + Words.count(count, "time")
                                + ", so there are fewer samples than the rate implies.",
                            "Sample less often (-F, -c), or raise kernel.perf_event_max_sample_rate.")
                        .with("count", count)
                        .tainting(List.of(Finding.SAMPLES + "*"))));
  }
}
