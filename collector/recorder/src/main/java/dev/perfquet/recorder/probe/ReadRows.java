package dev.perfquet.recorder.probe;

import static dev.perfquet.recorder.probe.Protocol.COUNT_AT;
import static dev.perfquet.recorder.probe.Protocol.CPU_AT;
import static dev.perfquet.recorder.probe.Protocol.DELTAS_AT;
import static dev.perfquet.recorder.probe.Protocol.DELTA_BYTES;
import static dev.perfquet.recorder.probe.Protocol.ELSEWHERE;
import static dev.perfquet.recorder.probe.Protocol.FIRST_METHOD_AT;
import static dev.perfquet.recorder.probe.Protocol.LAST_METHOD_AT;
import static dev.perfquet.recorder.probe.Protocol.NONE;
import static dev.perfquet.recorder.probe.Protocol.PAUSED_AT;
import static dev.perfquet.recorder.probe.Protocol.PLAIN;
import static dev.perfquet.recorder.probe.Protocol.RETRIES_AT;
import static dev.perfquet.recorder.probe.Protocol.SYSCALL;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.Reads;
import org.jspecify.annotations.Nullable;

/// Adds up what a thread's counters gave on each core type, and judges whether the sum is the
/// truth.
final class ReadRows {
  private final TableWriter rows;
  private final ProbeEvents events;
  private final Name kind;
  private final int[][] parts;
  private final boolean[] topDown;
  private final Name rdpmc = Name.of("rdpmc");
  private final Name syscall = Name.of("syscall");
  private final Name none = Name.of("none");
  private final Name counted = Name.of(Counters.COUNTED);
  private final Name notCounted = Name.of(Counters.NOT_COUNTED);
  private final Name otherCoreType = Name.of(Counters.OTHER_CORE_TYPE);
  private final Name implausible = Name.of(Counters.IMPLAUSIBLE);
  private final Name unavailable = Name.of(Reads.UNAVAILABLE);
  private final Name otherThread = Name.of(Reads.OTHER_THREAD);

  ReadRows(RunWriter run, ProbeEvents events, String kind) {
    this.rows = run.table(Reads.TABLE);
    this.events = events;
    this.kind = Name.of(kind);
    parts =
        events.events.stream()
            .map(event -> event.counters().stream().mapToInt(i -> i).toArray())
            .toArray(int[][]::new);
    topDown = new boolean[events.counters.size()];
    for (int i = 0; i < topDown.length; i++) {
      topDown[i] = events.counters.get(i).role() != PLAIN;
    }
  }

  /// Returns the name of the event that a counter is part of.
  String eventOf(int counter) {
    if (counter < 0 || counter >= events.counters.size()) {
      throw new ProbeRecord.Corrupt("it names a counter that does not exist");
    }
    return events.counters.get(counter).event().name();
  }

  /// Refuses a `struct pq_counts` that is not of these events, before any row is begun.
  void check(ProbeRecord record) {
    if (record.i32(COUNT_AT) != topDown.length
        || record.size() != DELTAS_AT + DELTA_BYTES * topDown.length) {
      throw new ProbeRecord.Corrupt("it holds other counters than were asked for");
    }
  }

  /// Writes a row for each event of a `struct pq_counts`.
  void write(Source source, ProbeRecord record, long timeNs, long regionId, @Nullable Name region) {
    for (int event = 0; event < parts.length; event++) {
      long value = 0;
      long retries = 0;
      boolean failed = false;
      boolean bySyscall = false;
      boolean anyGuarded = false;
      boolean oneRanThroughout = false;
      for (int counter : parts[event]) {
        int at = DELTAS_AT + DELTA_BYTES * counter;
        int first = record.u8(at + FIRST_METHOD_AT);
        int last = record.u8(at + LAST_METHOD_AT);
        value += record.i64(at);
        retries += record.u32(at + RETRIES_AT);
        failed |= first == NONE || last == NONE;
        // A top-down interval always starts with read(2), which zeroes the registers.
        bySyscall |= last == SYSCALL || (first == SYSCALL && !topDown[counter]);
        anyGuarded |= first != SYSCALL || last != SYSCALL;
        oneRanThroughout |=
            first != ELSEWHERE && last != ELSEWHERE && record.u8(at + PAUSED_AT) == 0;
      }
      boolean everywhere = events.events.get(event).everywhere();
      Name status = null;
      if (failed) {
        status = unavailable;
      } else if (!oneRanThroughout && (!everywhere || parts[event].length == 1)) {
        status = everywhere ? notCounted : otherCoreType;
      } else if (value < 0 || (anyGuarded && source.guardedReadsWrong)) {
        status = implausible;
      }
      int cpu = record.i32(CPU_AT);
      row(source.image, timeNs, source.image.tid(record.tid()), regionId, region, event)
          .set(Reads.CPU, cpu < 0 ? Cells.NULL : cpu)
          .set(Reads.VALUE, status == null ? value : Cells.NULL)
          .set(Reads.STATUS, status == null ? counted : status)
          .set(Reads.RETRIES, retries)
          .set(
              Reads.METHOD,
              failed || (!everywhere && !oneRanThroughout) ? none : bySyscall ? syscall : rdpmc);
    }
  }

  /// Writes null rows for a region that had no one thread to itself.
  void writeUncounted(Image image, long timeNs, long tid, long regionId, Name region) {
    for (int event = 0; event < parts.length; event++) {
      row(image, timeNs, tid, regionId, region, event)
          .set(Reads.METHOD, none)
          .set(Reads.RETRIES, 0)
          .set(Reads.STATUS, otherThread);
    }
  }

  private TableWriter row(
      Image image, long timeNs, long tid, long regionId, @Nullable Name region, int event) {
    return rows.row()
        .set(Reads.TIME_NS, timeNs)
        .set(Reads.PID, image.pid)
        .set(Reads.TID, tid)
        .set(Reads.KIND, kind)
        .set(Reads.REGION_ID, regionId)
        .set(Reads.REGION, region)
        .set(Reads.EVENT, events.events.get(event).name());
  }
}
