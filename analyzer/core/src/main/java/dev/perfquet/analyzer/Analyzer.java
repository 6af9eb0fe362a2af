package dev.perfquet.analyzer;

import dev.perfquet.analyzer.contention.CpuThrottled;
import dev.perfquet.analyzer.contention.CpuWait;
import dev.perfquet.analyzer.contention.GpuMonopoly;
import dev.perfquet.analyzer.contention.GpuSlowdown;
import dev.perfquet.analyzer.contention.GpuWait;
import dev.perfquet.analyzer.contention.LockWait;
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
import dev.perfquet.analyzer.evidence.Bystander;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.overrun.DeadlineMissed;
import dev.perfquet.analyzer.overrun.GpuUnfinished;
import dev.perfquet.analyzer.overrun.Outlier;
import dev.perfquet.analyzer.overrun.RecordsLost;
import dev.perfquet.analyzer.overrun.SamplingThrottled;
import dev.perfquet.analyzer.overrun.ScheduleOverrun;
import dev.perfquet.analyzer.overrun.WatchdogActed;
import dev.perfquet.analyzer.retention.PrunedRun;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.store.StoredRun;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/// Runs every check on a run.
public final class Analyzer {
  private static final List<Check> CHECKS =
      List.of(
          new CpuWait(),
          new CpuThrottled(),
          new LockWait(),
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
          new SamplingThrottled(),
          new ScheduleOverrun());

  private Analyzer() {}

  /// Analyses a run against the deadlines that it was recorded with, of which `deadlines` replace
  /// any for the same names.
  public static RunReport analyze(StoredRun run, List<Deadline> deadlines) {
    return analyze(run, deadlines, List.of(), _ -> {});
  }

  /// Passes on the evidence too, unless the run is pruned.
  static RunReport analyze(
      StoredRun run,
      List<Deadline> deadlines,
      List<Bystander> bystanders,
      Consumer<Evidence> gathered) {
    if (run.pruned()) {
      return PrunedRun.report(run, deadlines);
    }
    List<Bystander> whole = bystanders.stream().filter(other -> !other.run().pruned()).toList();
    try {
      Evidence evidence = new Evidence(run, deadlines, whole);
      RunReport report = check(evidence);
      gathered.accept(evidence);
      return report;
    } catch (BadInputException e) {
      // One of them may have been pruned while it was being read.
      if (!run.pruned() && whole.stream().noneMatch(other -> other.run().pruned())) {
        throw e;
      }
      return analyze(run, deadlines, whole, gathered);
    }
  }

  private static RunReport check(Evidence evidence) {
    StoredRun run = evidence.run();
    evidence.readAhead();
    List<Finding> found = new ArrayList<>();
    List<RunReport.NotChecked> notChecked = new ArrayList<>();
    for (Check check : CHECKS) {
      String lacking = check.lacks(evidence);
      if (lacking == null) {
        check.run(evidence, found::add);
      } else {
        notChecked.add(new RunReport.NotChecked(check.kind(), lacking));
      }
    }
    List<Finding> findings = Merging.of(found);
    findings.sort(
        Comparator.comparing(Finding::severity).thenComparingLong(Finding::costNs).reversed());
    return new RunReport(
        run.id(), run.info(), Metrics.of(evidence), Summary.of(evidence), findings, notChecked);
  }
}
