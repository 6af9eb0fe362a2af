package dev.perfquet.analyzer.corruption;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Runs;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds overflow signals that were handled by another thread than the one that overflowed.
public final class SignalMisdelivered implements Check {
  @Override
  public CheckKind kind() {
    return CheckKind.SIGNAL_MISDELIVERED;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    String damage = evidence.damaged(Incidents.TABLE);
    return damage != null || evidence.has(Runs.HAS_SELF_SAMPLES)
        ? damage
        : "there was no --self-sample";
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    long count = evidence.incidentCount(Incidents.MISDELIVERED);
    if (count > 0) {
      findings.accept(
          finding(
                  Severity.WARNING,
                  evidence.info().map(Runs.SETTINGS).getOrDefault(Runs.HAS_SELF_SAMPLES, ""),
                  Words.count(count, "overflow signal")
                      + " reached the wrong thread and gave no sample, so the self-samples are uneven between threads.",
                  "Something in the program changed the owner of the event's descriptor (F_SETOWN). Use ordinary sampling (-e) instead.")
              .with("count", count));
    }
  }
}
