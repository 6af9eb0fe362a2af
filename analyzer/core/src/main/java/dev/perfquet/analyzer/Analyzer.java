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
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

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

  private static final int MOST_BYSTANDERS = 32;

  private Analyzer() {}

  /// Analyses runs, and finds contention between those that overlapped on one host.
  public static List<RunReport> analyzeTogether(
      List<RunSelector.Choice> runs, List<Deadline> deadlines) {
    Map<String, Row> infos = runs.size() > 1 ? RunSelector.describe(runs) : Map.of();
    Map<String, List<RunSelector.Choice>> byBoot =
        runs.stream()
            .filter(choice -> infos.containsKey(choice.runId()))
            .collect(
                Collectors.groupingBy(
                    choice ->
                        Objects.requireNonNull(infos.get(choice.runId())).text(Runs.BOOT_ID, "")));
    return runs.stream()
        .map(
            choice -> {
              List<Bystander> bystanders = new ArrayList<>();
              try (StoredRun run = choice.open()) {
                for (RunSelector.Choice other :
                    byBoot.getOrDefault(run.info().text(Runs.BOOT_ID, ""), List.of())) {
                  if (bystanders.size() < MOST_BYSTANDERS
                      && !other.equals(choice)
                      && Bystander.shiftNs(
                              run.info(), Objects.requireNonNull(infos.get(other.runId())))
                          instanceof Long shiftNs) {
                    bystanders.add(new Bystander(other.open(), shiftNs));
                  }
                }
                return analyze(run, deadlines, bystanders);
              } finally {
                bystanders.forEach(bystander -> bystander.run().close());
              }
            })
        .toList();
  }

  /// Analyses a run against the deadlines that it was recorded with, of which `deadlines` replace
  /// any for the same names.
  public static RunReport analyze(StoredRun run, List<Deadline> deadlines) {
    return analyze(run, deadlines, List.of());
  }

  private static RunReport analyze(
      StoredRun run, List<Deadline> deadlines, List<Bystander> bystanders) {
    if (run.pruned()) {
      return PrunedRun.report(run, deadlines);
    }
    List<Bystander> whole = bystanders.stream().filter(other -> !other.run().pruned()).toList();
    try {
      return check(new Evidence(run, deadlines, whole));
    } catch (BadInputException e) {
      // One of them may have been pruned while it was being read.
      if (!run.pruned() && whole.stream().noneMatch(other -> other.run().pruned())) {
        throw e;
      }
      return analyze(run, deadlines, whole);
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
