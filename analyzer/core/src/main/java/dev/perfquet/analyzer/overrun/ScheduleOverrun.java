package dev.perfquet.analyzer.overrun;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds a scheduled turn that was skipped because the one before was still running.
public final class ScheduleOverrun implements Check {
  @Override
  public CheckKind kind() {
    return CheckKind.SCHEDULE_OVERRUN;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    String damage = evidence.damaged(Incidents.TABLE);
    return damage != null
            || evidence.has(Runs.HAS_JOB)
            || !evidence.incidents(Incidents.SCHEDULE_OVERRUN).isEmpty()
        ? damage
        : "the run was no turn of a --job";
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    for (Row skip : evidence.incidents(Incidents.SCHEDULE_OVERRUN)) {
      findings.accept(
          finding(
                  Severity.WARNING,
                  skip.text(Incidents.SUBJECT, ""),
                  "This turn was skipped: " + skip.text(Incidents.DETAIL, "") + ".",
                  "Schedule it less often, shorten --duration, or look for a recorder that is stuck.")
              .with("count", 1));
    }
  }
}
