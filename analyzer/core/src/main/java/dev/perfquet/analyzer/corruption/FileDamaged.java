package dev.perfquet.analyzer.corruption;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.store.Damage;
import java.util.function.Consumer;

/// Finds files that are missing, cut short or changed.
public final class FileDamaged implements Check {
  @Override
  public CheckKind kind() {
    return CheckKind.FILE_DAMAGED;
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    for (Damage damage : evidence.run().damage()) {
      findings.accept(
          finding(
                  Severity.ERROR,
                  damage.file(),
                  damage.file() + " cannot be used: " + damage.reason() + ".",
                  "Restore the file from a copy, or record again. `perfquet verify` checks the whole store.")
              .taintingTable(damage.table()));
    }
  }
}
