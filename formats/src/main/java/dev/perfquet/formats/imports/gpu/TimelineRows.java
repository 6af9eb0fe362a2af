package dev.perfquet.formats.imports.gpu;

import dev.perfquet.formats.imports.input.Destination;
import dev.perfquet.formats.imports.input.Names;
import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.GpuCounters;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.GpuWaits;
import dev.perfquet.formats.table.Regions;
import dev.perfquet.formats.table.Runs;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/// Writes a [Timeline]'s rows, each table in order of time.
final class TimelineRows {
  private final Timeline timeline;
  private final Destination run;
  private final long originNs;
  private final Names names;
  private final long[] solePids;
  private final long[] span = Span.blank();
  private final long[] match = Span.blank();
  private long nextRegion = 1;

  TimelineRows(Timeline timeline, Destination run, long originNs) {
    this.timeline = timeline;
    this.run = run;
    this.originNs = originNs;
    names = timeline.names;
    solePids = timeline.traces.stream().mapToLong(trace -> Trace.sole(trace.pids)).toArray();
  }

  void write() {
    timeline.traces.forEach(new Numbering(run)::add);
    writeOps();
    Correlations targets = new Correlations(timeline.waitTargets);
    each(timeline.waits, null, trace -> writeWait(trace, targets));
    writeRegions();
    each(timeline.readings, null, this::writeReading);
    timeline.traces.stream()
        .filter(Trace::timed)
        .mapToLong(trace -> time(trace, trace.lastNs))
        .max()
        .ifPresent(endNs -> run.info().set(Runs.DURATION_NS, endNs));
    if (solePids.length == 1 && solePids[0] != Cells.NULL) {
      run.info().set(Runs.PID, solePids[0]);
    }
  }

  private long time(Trace trace, long ownNs) {
    return ownNs == Cells.NULL ? ownNs : Math.max(0, trace.baseNs + ownNs - originNs);
  }

  private long pid(Trace trace) {
    return trace.task(either(span[Span.PID], solePids[trace.index]));
  }

  private static long either(long first, long second) {
    return first != Cells.NULL ? first : second;
  }

  /// Puts each of `spans` in [#span], and passes on its trace.
  private void each(Spill spans, @Nullable Comparator<Integer> ties, Consumer<Trace> writer) {
    spans.inOrder(
        i ->
            Math.max(
                0,
                time(
                    timeline.traces.get((int) spans.get(i, Span.TRACE)), spans.get(i, Span.START))),
        ties,
        i -> {
          spans.get(i, span);
          writer.accept(timeline.traces.get((int) span[Span.TRACE]));
          run.writer().pace(0);
        });
  }

  private void writeOps() {
    Correlations launches = new Correlations(timeline.launches);
    TableWriter rows = run.writer().table(GpuOps.TABLE);
    Name complete = Name.of(GpuOps.COMPLETE);
    Name untimed = Name.of(GpuOps.UNTIMED);
    List<Name> apis = timeline.traces.stream().map(trace -> Name.of(trace.api)).toList();
    each(
        timeline.ops,
        null,
        trace -> {
          if (!trace.launchesByTimes || !launches.find(trace, Span.keyByTimes(span), match)) {
            launches.find(trace, span[Span.CORRELATION], match);
          }
          span[Span.PID] = either(match[Span.PID], span[Span.PID]);
          boolean timed = span[Span.START] != Cells.NULL && span[Span.END] != Cells.NULL;
          rows.row()
              .set(GpuOps.KIND, names.name(span[Span.KIND]))
              .set(GpuOps.API, apis.get(trace.index))
              .set(GpuOps.DEVICE, trace.device(span[Span.DEVICE]))
              .set(GpuOps.STREAM, span[Span.STREAM])
              .set(GpuOps.NAME, names.name(span[Span.NAME]))
              .set(GpuOps.PID, pid(trace))
              .set(GpuOps.TID, trace.task(either(match[Span.TID], span[Span.TID])))
              .set(GpuOps.CORRELATION_ID, span[Span.CORRELATION])
              .set(GpuOps.LAUNCH_NS, time(trace, match[Span.START]))
              .set(GpuOps.START_NS, time(trace, span[Span.START]))
              .set(GpuOps.END_NS, timed ? time(trace, span[Span.END]) : Cells.NULL)
              .set(GpuOps.GRID_X, span[Span.GRID])
              .set(GpuOps.GRID_Y, span[Span.GRID + 1])
              .set(GpuOps.GRID_Z, span[Span.GRID + 2])
              .set(GpuOps.BLOCK_X, span[Span.BLOCK])
              .set(GpuOps.BLOCK_Y, span[Span.BLOCK + 1])
              .set(GpuOps.BLOCK_Z, span[Span.BLOCK + 2])
              .set(GpuOps.BYTES, span[Span.AMOUNT])
              .set(GpuOps.STATUS, timed ? complete : untimed);
          if (match[Span.NAME] != Cells.NULL) {
            if (timeline.launchesGraph(match[Span.NAME])) {
              rows.set(GpuOps.ORDERED, false);
            } else if (trace.orderedStreams) {
              rows.set(GpuOps.ORDERED, true);
            }
          }
        });
  }

  private void writeWait(Trace trace, Correlations targets) {
    targets.find(trace, span[Span.CORRELATION], match);
    run.writer()
        .table(GpuWaits.TABLE)
        .row()
        .set(GpuWaits.CALL, names.name(span[Span.NAME]))
        .set(
            GpuWaits.DEVICE,
            trace.device(either(match[Span.DEVICE], Trace.sole(trace.usedDevices))))
        .set(GpuWaits.STREAM, match[Span.STREAM])
        .set(GpuWaits.PID, pid(trace))
        .set(GpuWaits.TID, trace.task(span[Span.TID]))
        .set(GpuWaits.START_NS, time(trace, span[Span.START]))
        .set(GpuWaits.END_NS, time(trace, span[Span.END]));
  }

  /// A trace gives no parents, but a thread's regions nest.
  private void writeRegions() {
    Spill regions = timeline.regions;
    Long2ObjectHashMap<LongArrayList> idsAndEnds = new Long2ObjectHashMap<>();
    each(
        regions,
        Comparator.<Integer>comparingLong(i -> regions.get(i, Span.END)).reversed(),
        trace -> {
          long startNs = time(trace, span[Span.START]);
          long endNs = time(trace, span[Span.END]);
          long closesNs = either(endNs, Long.MAX_VALUE);
          LongArrayList open =
              idsAndEnds.computeIfAbsent(
                  pid(trace) << 32 ^ span[Span.TID], _ -> new LongArrayList());
          while (!open.isEmpty() && open.getLong(open.size() - 1) < closesNs) {
            open.removeAt(open.size() - 1);
            open.removeAt(open.size() - 1);
          }
          run.writer()
              .table(Regions.TABLE)
              .row()
              .set(Regions.REGION_ID, nextRegion)
              .set(Regions.PARENT_ID, open.isEmpty() ? Cells.NULL : open.getLong(open.size() - 2))
              .set(Regions.NAME, names.name(span[Span.NAME]))
              .set(Regions.PID, pid(trace))
              .set(Regions.TID, trace.task(span[Span.TID]))
              .set(Regions.START_NS, startNs)
              .set(Regions.END_NS, endNs);
          open.addLong(nextRegion++);
          open.addLong(closesNs);
        });
  }

  private void writeReading(Trace trace) {
    boolean timed = span[Span.START] != Cells.NULL && span[Span.END] >= span[Span.START];
    run.writer()
        .table(GpuCounters.TABLE)
        .row()
        .set(GpuCounters.TIME_NS, time(trace, span[Span.END]))
        .set(GpuCounters.INTERVAL_NS, timed ? span[Span.END] - span[Span.START] : Cells.NULL)
        .set(GpuCounters.DEVICE, trace.device(span[Span.DEVICE]))
        .set(GpuCounters.PID, pid(trace))
        .set(GpuCounters.KERNEL, names.name(span[Span.NAME]))
        .set(GpuCounters.CORRELATION_ID, span[Span.CORRELATION])
        .set(GpuCounters.COUNTER, names.name(span[Span.KIND]))
        .set(GpuCounters.VALUE, span[Span.AMOUNT]);
  }
}
