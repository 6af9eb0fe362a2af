package dev.perfquet.analyzer.export;

import dev.perfquet.analyzer.detail.ThreadStates;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.evidence.Scans;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.GpuCounters;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.GpuWaits;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.LockWaits;
import dev.perfquet.formats.table.Regions;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Type;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Runs as Chrome trace JSON, which Perfetto opens. Several runs share one axis, by the wall clock.
public final class Perfetto {
  private record Key(long pid, long tid, String suffix) {}

  /// A viewer drops a slice that partly overlaps another, so a stream has as many tracks as it ran
  /// things at once.
  private static final class Lane {
    final TraceEvents.Track track;
    long freeNs = Long.MIN_VALUE;

    Lane(TraceEvents.Track track) {
      this.track = track;
    }
  }

  private final TraceEvents events;
  private final StoredRun run;
  private final Evidence evidence;
  private final long overview;
  private final Map<Long, Long> processes = new HashMap<>();
  private final Map<Long, Long> devices = new HashMap<>();
  private final Map<Key, TraceEvents.Track> tracks = new HashMap<>();
  private final Map<List<Long>, List<Lane>> streams = new HashMap<>();
  private List<Long> lastLaunch = List.of();

  private Perfetto(TraceEvents events, StoredRun run) {
    this.events = events;
    this.run = run;
    evidence = new Evidence(run, List.of());
    overview = events.process(Cells.NULL, "run " + run.info().text(Runs.NAME, "") + " " + run.id());
  }

  public static void write(List<RunSelector.Choice> runs, OutputStream out) throws IOException {
    long firstNs =
        RunSelector.describe(runs).values().stream()
            .mapToLong(run -> run.number(Runs.START_UNIX_NS, Long.MAX_VALUE))
            .min()
            .orElse(0);
    try (TraceEvents events = new TraceEvents(out)) {
      for (RunSelector.Choice choice : runs) {
        try (StoredRun run = choice.open()) {
          events.origin(run.info().number(Runs.START_UNIX_NS, firstNs) - firstNs);
          Perfetto trace = new Perfetto(events, run);
          trace.schedule();
          trace.slices();
          trace.samples();
          run.forEach(GpuOps.TABLE, trace::operation);
          run.forEach(Counters.TABLE, trace::counter);
          run.forEach(GpuCounters.TABLE, trace::gpuCounter);
          run.forEach(Incidents.TABLE, trace::incident);
        }
      }
      events.finish();
    }
  }

  private TraceEvents.Track thread(long pid, long tid, String suffix) {
    return tracks.computeIfAbsent(
        new Key(pid, tid, suffix),
        _ ->
            events.track(
                processes.computeIfAbsent(pid, _ -> events.process(pid, evidence.processName(pid))),
                suffix.isEmpty() ? tid : Cells.NULL,
                (tid == Cells.NULL
                        ? "no one thread"
                        : evidence.threads().at((int) pid, (int) tid, Long.MAX_VALUE - 1).name()
                            + (suffix.isEmpty() ? "" : " " + tid))
                    + suffix));
  }

  private TraceEvents.Track shared(String name) {
    return tracks.computeIfAbsent(
        new Key(overview, 0, name), _ -> events.track(overview, Cells.NULL, name));
  }

  private long device(long number) {
    return devices.computeIfAbsent(
        number, _ -> events.process(Cells.NULL, evidence.deviceName(number)));
  }

  private String text(long cell) {
    return Objects.requireNonNullElse(run.names().textOrNull(cell), "(unnamed)");
  }

  private void schedule() {
    ThreadStates.forEach(
        evidence,
        (thread, cpu, running, fromNs, toNs) -> {
          events.slice(
              thread(thread.pid(), thread.tid(), " state"),
              "state",
              running ? "running" : "waiting for a CPU",
              fromNs,
              toNs,
              Map.of("cpu", cpu));
          if (running) {
            events.slice(
                shared("CPU " + cpu),
                "cpu",
                thread.name(),
                fromNs,
                toNs,
                Map.of("tid", thread.tid()));
          }
        });
  }

  private void slices() {
    slices(
        "region",
        Regions.TABLE,
        List.of(Regions.PID, Regions.TID, Regions.START_NS, Regions.END_NS, Regions.NAME));
    slices(
        "gpu_wait",
        GpuWaits.TABLE,
        List.of(GpuWaits.PID, GpuWaits.TID, GpuWaits.START_NS, GpuWaits.END_NS, GpuWaits.CALL));
    run.forEach(
        LockWaits.TABLE,
        wait ->
            events.slice(
                thread(cell(wait, LockWaits.PID), cell(wait, LockWaits.TID), ""),
                "lock_wait",
                wait.text(LockWaits.KIND, "")
                    + " "
                    + wait.text(LockWaits.NAME, "in " + wait.text(LockWaits.SITE, "unknown code")),
                wait.number(LockWaits.START_NS, 0),
                cell(wait, LockWaits.END_NS),
                args(wait, LockWaits.SITE, LockWaits.WAKER_TID, LockWaits.WAKER_SITE)));
  }

  private void slices(String category, Table table, List<Column> columns) {
    Scans.forEach(
        run,
        table,
        columns,
        (cells, i) ->
            events.slice(
                thread(cells[0][i], cells[1][i], ""),
                category,
                text(cells[4][i]),
                cells[2][i],
                cells[3][i],
                Map.of()));
  }

  private void samples() {
    Scans.forEach(
        run,
        Samples.TABLE,
        List.of(
            Samples.PID,
            Samples.TID,
            Samples.TIME_NS,
            Samples.SYMBOL,
            Samples.MODULE,
            Samples.EVENT),
        (cells, i) ->
            events.instant(
                thread(cells[0][i], cells[1][i], " samples"),
                text(cells[5][i]),
                text(cells[cells[3][i] == Cells.NULL ? 4 : 3][i]),
                cells[2][i],
                Map.of()));
  }

  private static long cell(Row row, Column column) {
    return row.number(column, Cells.NULL);
  }

  private static Map<String, Object> args(Row row, Column... columns) {
    Map<String, Object> args = new LinkedHashMap<>();
    for (Column column : columns) {
      if (row.has(column)) {
        args.put(
            column.name(),
            Objects.requireNonNull(
                column.type() == Type.TEXT ? row.text(column) : row.number(column)));
      }
    }
    return args;
  }

  private void operation(Row op) {
    String name = op.text(GpuOps.NAME, "(unnamed)");
    long launchNs = cell(op, GpuOps.LAUNCH_NS);
    long startNs = cell(op, GpuOps.START_NS);
    long endNs = cell(op, GpuOps.END_NS);
    Map<String, Object> args =
        args(
            op,
            GpuOps.STATUS,
            GpuOps.CORRELATION_ID,
            GpuOps.BYTES,
            GpuOps.GRID_X,
            GpuOps.GRID_Y,
            GpuOps.GRID_Z,
            GpuOps.BLOCK_X,
            GpuOps.BLOCK_Y,
            GpuOps.BLOCK_Z);
    if (startNs == Cells.NULL || (endNs != Cells.NULL && endNs < startNs)) {
      events.instant(
          shared("GPU work without valid times"),
          "untimed",
          name,
          op.number(GpuOps.LAUNCH_NS, 0),
          args);
      return;
    }
    TraceEvents.Track track = lane(op, startNs, endNs == Cells.NULL ? Long.MAX_VALUE : endNs);
    events.slice(track, op.text(GpuOps.KIND, "gpu"), name, startNs, endNs, args);
    if (launchNs != Cells.NULL) {
      TraceEvents.Track launcher = thread(cell(op, GpuOps.PID), cell(op, GpuOps.TID), "");
      List<Long> launch = List.of(launcher.tid(), launchNs);
      // A graph's nodes share one launch. How long the call took is not stored.
      if (!launch.equals(lastLaunch)) {
        events.slice(launcher, "launch", "launch", launchNs, launchNs + 1, Map.of());
      }
      lastLaunch = launch;
      events.arrow(launcher, launchNs, track, startNs);
    }
  }

  private TraceEvents.Track lane(Row op, long startNs, long endNs) {
    List<Lane> lanes =
        streams.computeIfAbsent(
            List.of(cell(op, GpuOps.DEVICE), cell(op, GpuOps.PID), cell(op, GpuOps.STREAM)),
            _ -> new ArrayList<>());
    Lane free = lanes.stream().filter(lane -> lane.freeNs <= startNs).findFirst().orElse(null);
    if (free == null) {
      free =
          new Lane(
              events.track(
                  device(cell(op, GpuOps.DEVICE)),
                  Cells.NULL,
                  "stream "
                      + Objects.toString(op.number(GpuOps.STREAM), "?")
                      + " of "
                      + evidence.processName(cell(op, GpuOps.PID))));
      lanes.add(free);
    }
    free.freeNs = endNs;
    return free.track;
  }

  private void counter(Row count) {
    String name =
        count.text(Counters.EVENT, "")
            + " per second"
            + Stream.of(Counters.CPU, Counters.TID)
                .filter(count::has)
                .map(column -> ", " + column.name() + " " + count.number(column))
                .collect(Collectors.joining())
            + (count.text(Counters.PMU, "").startsWith("cpu_")
                ? ", " + count.text(Counters.PMU)
                : "");
    long intervalNs = count.number(Counters.INTERVAL_NS, 0);
    long startNs = Math.max(0, count.number(Counters.TIME_NS, 0) - intervalNs);
    if (count.real(Counters.VALUE) instanceof Double value && intervalNs > 0) {
      events.counter(overview, name, startNs, 1e9 * value / intervalNs);
    }
    if (!Counters.COUNTED.equals(count.text(Counters.STATUS))) {
      events.instant(
          shared("doubtful counts"),
          "doubt",
          count.text(Counters.EVENT, "") + " " + count.text(Counters.STATUS, ""),
          startNs,
          args(count, Counters.INTERVAL_NS, Counters.CPU));
    }
  }

  private void gpuCounter(Row reading) {
    if (reading.real(GpuCounters.VALUE) instanceof Double value
        && reading.number(GpuCounters.TIME_NS) instanceof Long endNs) {
      events.counter(
          device(cell(reading, GpuCounters.DEVICE)),
          reading.text(GpuCounters.COUNTER, "")
              + (reading.has(GpuCounters.PID) ? ", pid " + reading.number(GpuCounters.PID) : ""),
          Math.max(0, endNs - reading.number(GpuCounters.INTERVAL_NS, 0)),
          value);
    }
  }

  private void incident(Row incident) {
    events.instant(
        shared("incidents"),
        "incident",
        incident.text(Incidents.KIND, ""),
        incident.number(Incidents.TIME_NS, 0),
        args(
            incident,
            Incidents.SOURCE,
            Incidents.SUBJECT,
            Incidents.COUNT,
            Incidents.DURATION_NS,
            Incidents.DETAIL));
  }
}
