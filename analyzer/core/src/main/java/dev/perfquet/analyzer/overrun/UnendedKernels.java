package dev.perfquet.analyzer.overrun;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.evidence.GpuWork;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/// Finds kernels that may have hung past a deadline, though the watchdog never saw them run.
final class UnendedKernels {
  /// The row that stands for a CUDA graph whose nodes were never reported.
  private static final String GRAPH = "cuGraphLaunch";

  private UnendedKernels() {}

  /// Returns one finding for each process, as the rest of its work is most likely queued behind the
  /// first.
  static List<Finding> find(Check check, Evidence evidence) {
    if (evidence.lacksGpu() != null) {
      return List.of();
    }
    Set<Long> settled = new HashSet<>();
    List<GpuWork.Unended> kernels =
        evidence.gpu().unended().stream()
            .filter(
                op ->
                    op.kernel()
                        && op.status().equals(GpuOps.UNFINISHED)
                        && op.launchNs() != Cells.NULL)
            .sorted(Comparator.comparingLong(GpuWork.Unended::launchNs))
            .toList();
    for (Row seen : evidence.incidents(Incidents.OVERRUN)) {
      long pid = seen.number(Incidents.PID, 0);
      if (kernels.stream()
          .anyMatch(op -> op.pid() == pid && op.name().equals(seen.text(Incidents.SUBJECT)))) {
        settled.add(pid);
      }
    }
    Map<Long, Long> pending =
        evidence.gpu().unended().stream()
            .collect(Collectors.groupingBy(GpuWork.Unended::pid, Collectors.counting()));
    List<Finding> findings = new ArrayList<>();
    for (GpuWork.Unended op : kernels) {
      Deadline deadline =
          evidence.deadlines().stream()
              .filter(
                  each -> each.kernels() && (op.name().equals(GRAPH) || each.matches(op.name())))
              .min(Comparator.comparingLong(Deadline::budgetNs))
              .orElse(null);
      long endNs = evidence.threads().at((int) op.pid(), (int) op.pid(), op.launchNs()).endNs();
      endNs = endNs == Cells.NULL ? evidence.info().number(Runs.DURATION_NS, 0) : endNs;
      // A healthy queue can hold its completions back until all in it have taken their turns.
      long eachNs =
          (endNs - evidence.gpu().activeNs(op.pid())) / pending.getOrDefault(op.pid(), 1L);
      if (deadline != null && eachNs > deadline.budgetNs() && settled.add(op.pid())) {
        findings.add(
            check
                .finding(
                    Severity.WARNING,
                    op.name(),
                    (op.name().equals(GRAPH)
                            ? "A CUDA graph"
                            : "The kernel " + Words.name(op.name()))
                        + " had not been seen to end "
                        + Durations.format(endNs - op.launchNs())
                        + " after its launch, past the deadline "
                        + deadline.text()
                        + ".",
                    "It may have hung, or waited for other work that did. A deadline for the whole command can stop what the watchdog cannot see.")
                .blaming(evidence.processName(op.pid()))
                .with("count", 1)
                .with("budget_ns", deadline.budgetNs()));
      }
    }
    return findings;
  }
}
