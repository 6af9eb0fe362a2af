package dev.perfquet.analyzer;

import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.table.Row;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Everything that the analyzer says of one run. Every output format renders this.
///
/// @param findings the gravest first, and within a severity the costliest
public record RunReport(
    String runId,
    Row info,
    Map<String, @Nullable Number> metrics,
    Summary summary,
    List<Finding> findings,
    List<NotChecked> notChecked) {
  /// A check that lacked its input, and so neither passed nor failed.
  public record NotChecked(CheckKind kind, String reason) {}

  public enum Trust {
    TRUSTED,
    DEGRADED,
    UNTRUSTED
  }

  public Trust trust() {
    Severity worst =
        findings.stream()
            .filter(Finding::doubtsData)
            .map(Finding::severity)
            .max(Comparator.naturalOrder())
            .orElse(Severity.INFO);
    return switch (worst) {
      case INFO -> Trust.TRUSTED;
      case WARNING -> Trust.DEGRADED;
      case ERROR -> Trust.UNTRUSTED;
    };
  }

  /// Returns the metrics of this run that a finding taints.
  public List<String> taintedBy(Finding finding) {
    return metrics.keySet().stream().filter(finding::taints).toList();
  }

  public boolean tainted(String metric) {
    return findings.stream().anyMatch(finding -> finding.taints(metric));
  }
}
