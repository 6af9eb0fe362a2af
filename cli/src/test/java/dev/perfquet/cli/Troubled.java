package dev.perfquet.cli;

import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Regions;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Stacks;
import dev.perfquet.formats.table.Switches;
import dev.perfquet.formats.table.Threads;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/// Plants a run of one second that has something for every chart, under a name that is markup in
/// every format.
final class Troubled {
  static final long MS = 1_000_000;

  /// It ends in what a byte that is not UTF-8 becomes.
  static final String NAME = "=cmd()|</script><img src=x>\"`*a*`;[b](c) \\{a|b}\u001b[31m\n\uFFFD";

  static final String SHOWN = NAME.replace("\u001b", "\\x1b").replace("\n", "\\x0a");

  private final RunWriter run;

  private Troubled(Path store) {
    run = Store.create(store).newRun();
  }

  static void plant(Path store) {
    Troubled troubled = new Troubled(store);
    troubled.threads();
    troubled.spans();
    troubled.counters();
    troubled.run.finish(
        info()
            .set(Runs.NAME, NAME)
            .set(Runs.LABELS, Map.of("note", NAME))
            .set(Runs.DEADLINES, List.of("*=10ms")));
  }

  static Row info() {
    return new Row(Runs.TABLE)
        .set(Runs.NAME, "job")
        .set(Runs.HOST, "example")
        .set(Runs.STATUS, Runs.COMPLETE)
        .set(Runs.SOURCE, "record")
        .set(Runs.TARGET, "process")
        .set(Runs.START_UNIX_NS, 1_800_000_000_000_000_000L)
        .set(Runs.DURATION_NS, 1000 * MS)
        .set(Runs.CPUS, 2)
        .set(Runs.SETTINGS, Map.of(Runs.HAS_SWITCHES, "true"));
  }

  /// Threads 10 and 11 take turns of 10 ms on one CPU, and the records from 895 ms on are lost.
  private void threads() {
    for (int thread = 0; thread < 2; thread++) {
      run.add(
          new Row(Threads.TABLE)
              .set(Threads.PID, 10)
              .set(Threads.TID, 10 + thread)
              .set(Threads.COMM, thread == 0 ? NAME : "rival"));
      run.add(
          new Row(Stacks.TABLE)
              .set(Stacks.STACK_ID, thread)
              .set(Stacks.FRAMES, List.of("main", thread == 0 ? NAME : "spin"))
              .set(Stacks.TRUNCATED, false));
    }
    for (int turn = 0; turn < 90; turn++) {
      int tid = 10 + turn % 2;
      for (String kind : List.of(Switches.IN, Switches.PREEMPTED)) {
        run.add(
            new Row(Switches.TABLE)
                .set(
                    Switches.TIME_NS,
                    turn * 10L * MS + (kind.equals(Switches.IN) ? 0 : 10 * MS - 1))
                .set(Switches.CPU, 0)
                .set(Switches.PID, 10)
                .set(Switches.TID, tid)
                .set(Switches.KIND, kind));
      }
      run.add(
          new Row(Samples.TABLE)
              .set(Samples.TIME_NS, turn * 10L * MS + 1)
              .set(Samples.PID, 10)
              .set(Samples.TID, tid)
              .set(Samples.COMM, tid == 10 ? NAME : "rival")
              .set(Samples.EVENT, "cpu-clock")
              .set(Samples.PERIOD, 10 * MS)
              .set(Samples.SYMBOL, tid == 10 ? NAME : "spin")
              .set(Samples.STACK_ID, turn % 2));
    }
    run.add(
        new Row(Incidents.TABLE)
            .set(Incidents.TIME_NS, 895 * MS)
            .set(Incidents.DURATION_NS, 105 * MS)
            .set(Incidents.SOURCE, "switches")
            .set(Incidents.KIND, Incidents.LOST)
            .set(Incidents.COUNT, 20));
  }

  /// Of 20 regions and 20 kernels, the tenth of each takes 30 ms.
  private void spans() {
    for (int i = 0; i < 20; i++) {
      long startNs = i * 40L * MS;
      long endNs = startNs + (i == 9 ? 30 : 2 + i % 3) * MS;
      run.add(
          new Row(Regions.TABLE)
              .set(Regions.REGION_ID, i)
              .set(Regions.NAME, i % 2 == 1 ? NAME : "step " + i)
              .set(Regions.PID, 10)
              .set(Regions.TID, 10)
              .set(Regions.START_NS, startNs)
              .set(Regions.END_NS, i == 0 ? 500_000 : endNs));
      run.add(
          new Row(GpuOps.TABLE)
              .set(GpuOps.KIND, GpuOps.KERNEL)
              .set(GpuOps.DEVICE, 0)
              .set(GpuOps.STREAM, 7)
              .set(GpuOps.NAME, NAME)
              .set(GpuOps.PID, 10)
              .set(GpuOps.TID, 10)
              .set(GpuOps.LAUNCH_NS, startNs + 1)
              .set(GpuOps.START_NS, startNs + 5_000)
              .set(GpuOps.END_NS, endNs)
              .set(GpuOps.STATUS, "complete"));
    }
  }

  /// It counts 500 in each tenth of a second, but for the fourth.
  private void counters() {
    for (int i = 1; i <= 10; i++) {
      run.add(
          new Row(Counters.TABLE)
              .set(Counters.TIME_NS, i * 100L * MS)
              .set(Counters.INTERVAL_NS, 100 * MS)
              .set(Counters.PMU, "cpu")
              .set(Counters.EVENT, NAME)
              .set(Counters.VALUE, i == 4 ? null : 500.0)
              .set(Counters.ENABLED_NS, 100 * MS)
              .set(Counters.RUNNING_NS, i == 4 ? 0 : 100 * MS)
              .set(Counters.STATUS, i == 4 ? Counters.NOT_COUNTED : Counters.COUNTED));
    }
  }
}
