package dev.perfquet.analyzer;

import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Switches;
import dev.perfquet.formats.table.Threads;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/// Writes a run with known rows, for a check to find or to stay silent on.
public final class Planted {
  public static final long MS = 1_000_000;

  public final Row info =
      new Row(Runs.TABLE)
          .set(Runs.NAME, "planted")
          .set(Runs.SOURCE, "record")
          .set(Runs.STATUS, Runs.COMPLETE)
          .set(Runs.TARGET, "command")
          .set(Runs.START_UNIX_NS, 1_800_000_000_000_000_000L)
          .set(Runs.DURATION_NS, 1000 * MS)
          .set(Runs.CPUS, 2)
          .set(Runs.SETTINGS, Map.of(Runs.HAS_SWITCHES, "true", Runs.HAS_SAMPLES, "cycles"));

  private final Store store;
  private final RunWriter writer;
  private boolean finished;

  public Planted(Path folder) {
    store = Store.create(folder);
    writer = store.newRun();
  }

  /// Says when it began, on a clock that all planted runs share.
  public Planted startedAt(long monotonicNs) {
    info.set(Runs.BOOT_ID, "boot").set(Runs.START_MONOTONIC_NS, monotonicNs);
    return this;
  }

  /// Finishes the runs of one store, and analyses them together.
  public static List<RunReport> together(Planted... runs) {
    Stream.of(runs).forEach(Planted::report);
    return new Analysis(
            Stream.of(runs)
                .map(run -> new RunSelector.Choice(run.store, run.writer.runId()))
                .toList(),
            List.of())
        .reports();
  }

  public Planted add(Row row) {
    writer.add(row);
    writer.pace(0);
    return this;
  }

  /// Makes it the run of a command that ended.
  public Planted command(long wallNs, long cpuNs) {
    info.set(Runs.PROGRAM, "job")
        .set(Runs.ARGS_DIGEST, "0000")
        .set(Runs.EXIT_CODE, 0)
        .set(Runs.WALL_NS, wallNs)
        .set(Runs.DURATION_NS, wallNs)
        .set(Runs.USER_NS, cpuNs)
        .set(Runs.SYSTEM_NS, 0);
    return this;
  }

  public Planted thread(int tid, String comm) {
    return add(
        new Row(Threads.TABLE).set(Threads.PID, tid).set(Threads.TID, tid).set(Threads.COMM, comm));
  }

  public Planted switched(long timeNs, int cpu, int tid, String kind) {
    return add(
        new Row(Switches.TABLE)
            .set(Switches.TIME_NS, timeNs)
            .set(Switches.CPU, cpu)
            .set(Switches.PID, tid)
            .set(Switches.TID, tid)
            .set(Switches.KIND, kind));
  }

  /// Adds a hardware counter's row for an interval of one second.
  public Planted counter(String event, Double value, long runningNs, String status) {
    return add(
        new Row(Counters.TABLE)
            .set(Counters.TIME_NS, 1000 * MS)
            .set(Counters.PMU, "cpu")
            .set(Counters.EVENT, event)
            .set(Counters.VALUE, value)
            .set(Counters.ENABLED_NS, 1000 * MS)
            .set(Counters.RUNNING_NS, runningNs)
            .set(Counters.STATUS, status));
  }

  public Planted counted(String event, double value) {
    return counter(event, value, 1000 * MS, Counters.COUNTED);
  }

  public Planted samples(int count, String symbol, long period, Long stackId) {
    for (int i = 0; i < count; i++) {
      add(
          new Row(Samples.TABLE)
              .set(Samples.TIME_NS, i)
              .set(Samples.EVENT, "cycles")
              .set(Samples.SYMBOL, symbol)
              .set(Samples.MODULE, "/bin/job")
              .set(Samples.PERIOD, period)
              .set(Samples.STACK_ID, stackId));
    }
    return this;
  }

  /// Finishes the run if need be, and analyses it.
  public RunReport report(String... deadlines) {
    if (!finished) {
      writer.finish(info);
    }
    finished = true;
    try (StoredRun run = store.run(writer.runId())) {
      return Analyzer.analyze(run, Stream.of(deadlines).map(Deadline::parse).toList());
    }
  }

  public static List<Finding> findings(RunReport report, CheckKind kind) {
    return report.findings().stream().filter(finding -> finding.kind() == kind).toList();
  }

  public static List<String> problems(RunReport report) {
    return report.findings().stream()
        .filter(finding -> finding.severity() != Severity.INFO)
        .map(Finding::message)
        .toList();
  }
}
