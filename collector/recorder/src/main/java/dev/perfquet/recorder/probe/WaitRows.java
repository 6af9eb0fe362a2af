package dev.perfquet.recorder.probe;

import static dev.perfquet.recorder.probe.Protocol.KEY_AT;
import static dev.perfquet.recorder.probe.Protocol.WAIT_API_AT;
import static dev.perfquet.recorder.probe.Protocol.WAIT_DEVICE_AT;
import static dev.perfquet.recorder.probe.Protocol.WAIT_STREAM_AT;

import dev.perfquet.formats.journal.OpenRows;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.GpuWaits;
import java.util.Set;

/// Writes the calls in which threads waited for the GPU.
final class WaitRows implements OpenRows {
  private final TableWriter rows;
  private final Set<Source> sources;
  private long version;

  WaitRows(RunWriter run, Set<Source> sources) {
    this.rows = run.table(GpuWaits.TABLE);
    this.sources = sources;
  }

  void begin(Source source, GpuProcess process, ProbeRecord record) {
    end(source, Cells.NULL);
    source.waitDevice =
        process.deviceInRun(record.choice(WAIT_API_AT, 2), record.i32(WAIT_DEVICE_AT));
    source.waitStream = record.u32(WAIT_STREAM_AT) == 0 ? Cells.NULL : record.u32(WAIT_STREAM_AT);
    source.waitScope =
        record.choice(WAIT_API_AT, 2) == Protocol.CUDA && record.i32(WAIT_DEVICE_AT) >= 0
            ? GpuProcess.scope(record.i32(WAIT_DEVICE_AT), record.u32(WAIT_STREAM_AT))
            : Cells.NULL;
    source.waitTid = source.image.tid(record.tid());
    source.waitStartNs = record.timeNs();
    source.waitCall = process.name(record.i64(KEY_AT));
    version++;
  }

  /// Ends the thread's wait, if it has one, at a time or [Cells#NULL].
  void end(Source source, long endNs) {
    if (source.waitCall != null) {
      write(source, rows).set(GpuWaits.END_NS, endNs);
      if (endNs != Cells.NULL && source.waitScope != Cells.NULL && source.image.gpu != null) {
        source.image.gpu.awaited(source.waitScope, source.waitStartNs);
      }
      withdraw(source);
    }
  }

  /// Ends a wait that says nothing of whether its work was done.
  void fail(Source source, long endNs) {
    source.waitScope = Cells.NULL;
    end(source, endNs);
  }

  void withdraw(Source source) {
    source.waitCall = null;
    version++;
  }

  private static TableWriter write(Source source, TableWriter to) {
    return to.row()
        .set(GpuWaits.CALL, source.waitCall)
        .set(GpuWaits.DEVICE, source.waitDevice)
        .set(GpuWaits.STREAM, source.waitStream)
        .set(GpuWaits.PID, source.image.pid)
        .set(GpuWaits.TID, source.waitTid)
        .set(GpuWaits.START_NS, source.waitStartNs);
  }

  @Override
  public long version() {
    return version;
  }

  @Override
  public void write(TableWriter open) {
    sources.stream()
        .filter(source -> source.waitCall != null)
        .forEach(source -> write(source, open));
  }
}
