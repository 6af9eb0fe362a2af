package dev.perfquet.recorder.probe;

import static dev.perfquet.recorder.probe.Protocol.MOST_DEPTH;

import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.GpuCounters;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.GpuWaits;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Reads;
import dev.perfquet.formats.table.Regions;
import dev.perfquet.formats.table.Row;
import dev.perfquet.recorder.probe.Protocol.Tally;
import java.util.Arrays;
import java.util.Locale;

/// Turns the probe's tallies into incidents for what it lost, and counters for what the program
/// made.
final class TallyRows {
  private TallyRows() {}

  /// Writes what a process has counted since it was last asked, up to `toNs`.
  static void write(RunWriter run, Image image, long toNs) {
    for (Tally tally : Tally.values()) {
      long count = image.tallies[tally.index()];
      if (count > 0) {
        run.add(row(tally, count, image.pid, image.talliedNs, toNs));
      }
    }
    Arrays.fill(image.tallies, 0);
    image.talliedNs = toNs;
  }

  private static Row row(Tally tally, long count, int pid, long fromNs, long toNs) {
    String full = "a thread's ring was full";
    Row incident =
        switch (tally) {
          case LOST_REGIONS ->
              Incidents.row(
                  fromNs,
                  Regions.TABLE.name(),
                  Incidents.LOST,
                  full + ", or regions nested more than " + MOST_DEPTH + " deep");
          case LOST_SAMPLES ->
              Incidents.row(
                  fromNs, Reads.TABLE.name(), Incidents.LOST, "the queue of signals or " + full);
          case LOST_OPS ->
              Incidents.row(
                  fromNs, GpuOps.TABLE.name(), Incidents.LOST, "CUPTI's buffers or " + full);
          case LOST_WAITS -> Incidents.row(fromNs, GpuWaits.TABLE.name(), Incidents.LOST, full);
          case MISDELIVERED ->
              Incidents.row(
                  fromNs,
                  Reads.TABLE.name(),
                  Incidents.MISDELIVERED,
                  "an overflow signal reached another thread than its own");
          case UNSAMPLED_THREADS ->
              Incidents.row(
                  fromNs,
                  Reads.TABLE.name(),
                  Incidents.THREADS_MISSED,
                  "they had no descriptor or counter for their event, or the program closed it");
          case QUEUES_MADE, QUEUES_RELEASED, EVENTS_MADE, EVENTS_RELEASED -> null;
        };
    return incident != null
        ? incident
            .set(Incidents.DURATION_NS, toNs - fromNs)
            .set(Incidents.PID, pid)
            .set(Incidents.COUNT, count)
        : new Row(GpuCounters.TABLE)
            .set(GpuCounters.TIME_NS, toNs)
            .set(GpuCounters.INTERVAL_NS, toNs - fromNs)
            .set(GpuCounters.PID, pid)
            .set(
                GpuCounters.COUNTER,
                GpuCounters.HOST_OBJECTS + tally.name().toLowerCase(Locale.ROOT))
            .set(GpuCounters.VALUE, count);
  }
}
