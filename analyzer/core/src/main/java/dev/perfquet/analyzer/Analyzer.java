package dev.perfquet.analyzer;

import dev.perfquet.analyzer.contention.CpuWait;
import dev.perfquet.analyzer.contention.GpuMonopoly;
import dev.perfquet.analyzer.contention.GpuSlowdown;
import dev.perfquet.analyzer.contention.GpuWait;
import dev.perfquet.analyzer.contention.PmuShared;
import dev.perfquet.analyzer.contention.ProfilerBusy;
import dev.perfquet.analyzer.corruption.CoreTypeGap;
import dev.perfquet.analyzer.corruption.CounterDead;
import dev.perfquet.analyzer.corruption.CounterEstimated;
import dev.perfquet.analyzer.corruption.CounterImplausible;
import dev.perfquet.analyzer.corruption.FileDamaged;
import dev.perfquet.analyzer.corruption.GpuCountersInvalid;
import dev.perfquet.analyzer.corruption.GpuEarlyReturn;
import dev.perfquet.analyzer.corruption.GpuLeak;
import dev.perfquet.analyzer.corruption.GpuTimeInvalid;
import dev.perfquet.analyzer.corruption.RunInterrupted;
import dev.perfquet.analyzer.corruption.SignalMisdelivered;
import dev.perfquet.analyzer.corruption.StacksTruncated;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.overrun.DeadlineMissed;
import dev.perfquet.analyzer.overrun.GpuUnfinished;
import dev.perfquet.analyzer.overrun.Outlier;
import dev.perfquet.analyzer.overrun.RecordsLost;
import dev.perfquet.analyzer.overrun.SamplingThrottled;
import dev.perfquet.analyzer.overrun.WatchdogActed;
import dev.perfquet.analyzer.retention.PrunedRun;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.StoredRun;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/// Runs every check on a run.
public final class Analyzer {
  private static final List<Check> CHECKS =
      List.of(
          new CpuWait(),
          new PmuShared(),
          new GpuWait(),
          new GpuSlowdown(),
          new GpuMonopoly(),
          new ProfilerBusy(),
          new FileDamaged(),
          new RunInterrupted(),
          new CounterDead(),
          new CounterEstimated(),
          new CounterImplausible(),
          new StacksTruncated(),
          new CoreTypeGap(),
          new SignalMisdelivered(),
          new GpuTimeInvalid(),
          new GpuEarlyReturn(),
          new GpuLeak(),
          new GpuCountersInvalid(),
          new DeadlineMissed(),
          new Outlier(),
          new GpuUnfinished(),
          new WatchdogActed(),
          new RecordsLost(),
          new SamplingThrottled());

  private Analyzer() {}

  /// Analyses runs, and finds contention between those that overlapped on one host.
  public static List<RunReport> analyzeTogether(
      List<RunSelector.Choice> runs, List<Deadline> deadlines) {
    return runs.stream()
        .map(
            choice -> {
              try (StoredRun run = choice.open()) {
                return analyze(run, deadlines);
              }
            })
        .toList();
  }

  /// Analyses a run against the deadlines that it was recorded with, of which `deadlines` replace
  /// any for the same names.
  public static RunReport analyze(StoredRun run, List<Deadline> deadlines) {
    try {
      return run.pruned() ? PrunedRun.report(run, deadlines) : check(run, deadlines);
    } catch (BadInputException e) {
      // It may have been pruned while it was being read.
      if (!run.pruned()) {
        throw e;
      }
      return PrunedRun.report(run, deadlines);
    }
  }

  private static RunReport check(StoredRun run, List<Deadline> deadlines) {
    Evidence evidence = new Evidence(run, deadlines);
    List<Finding> findings = new ArrayList<>();
    List<RunReport.NotChecked> notChecked = new ArrayList<>();
    for (Check check : CHECKS) {
      String lacking = check.lacks(evidence);
      if (lacking == null) {
        check.run(evidence, findings::add);
      } else {
        notChecked.add(new RunReport.NotChecked(check.kind(), lacking));
      }
    }
    findings.sort(
        Comparator.comparing(Finding::severity).thenComparingLong(Finding::costNs).reversed());
    return new RunReport(
        run.id(), run.info(), Metrics.of(evidence), Summary.of(evidence), findings, notChecked);
  }
}
