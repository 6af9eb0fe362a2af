package dev.perfquet.recorder.probe;

import static dev.perfquet.recorder.probe.Protocol.API_AT;
import static dev.perfquet.recorder.probe.Protocol.BLOCK_AT;
import static dev.perfquet.recorder.probe.Protocol.BYTES_AT;
import static dev.perfquet.recorder.probe.Protocol.CORRELATION_AT;
import static dev.perfquet.recorder.probe.Protocol.FLAGS_AT;
import static dev.perfquet.recorder.probe.Protocol.GRAPH;
import static dev.perfquet.recorder.probe.Protocol.GRID_AT;
import static dev.perfquet.recorder.probe.Protocol.KIND_AT;
import static dev.perfquet.recorder.probe.Protocol.OP_DEVICE_AT;
import static dev.perfquet.recorder.probe.Protocol.STREAM_AT;
import static dev.perfquet.recorder.probe.Protocol.UNORDERED;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.GpuOps;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What is known of a GPU operation, from its launch and then its completion. The objects are used
/// again.
final class Launch {
  private static final List<Name> KINDS =
      Stream.of(GpuOps.KERNEL, GpuOps.COPY, GpuOps.FILL).map(Name::of).toList();
  private static final List<Name> APIS = Stream.of("cuda", "opencl").map(Name::of).toList();
  private static final List<Column> GRID = List.of(GpuOps.GRID_X, GpuOps.GRID_Y, GpuOps.GRID_Z);
  private static final List<Column> BLOCK = List.of(GpuOps.BLOCK_X, GpuOps.BLOCK_Y, GpuOps.BLOCK_Z);

  int api;
  int kind;
  int flags;
  int device;
  long correlation;
  long stream;
  long tid;
  long launchNs;
  @Nullable Name name;

  /// When a completion last used it. A graph's launch stays for its later nodes.
  long usedNs;

  /// Whether it is among the open rows.
  boolean shown;

  // For how long the watching thread has seen it run without a break, and when it last did.
  long runningNs;
  long seenNs;

  private long bytes;
  private final long[] shape = new long[6];

  static long key(int api, long correlation) {
    return (long) api << 32 | correlation;
  }

  /// Takes the description in a `struct pq_op`.
  void describe(ProbeRecord record, @Nullable Name given) {
    api = record.choice(API_AT, APIS.size());
    kind = record.choice(KIND_AT, KINDS.size());
    flags = record.u8(FLAGS_AT);
    correlation = record.u32(CORRELATION_AT);
    device = record.i32(OP_DEVICE_AT);
    stream = record.u32(STREAM_AT);
    bytes = record.i64(BYTES_AT);
    name = given;
    for (int i = 0; i < 3; i++) {
      shape[i] = record.i64(GRID_AT + 8 * i);
      shape[3 + i] = record.u32(BLOCK_AT + 4 * i);
    }
  }

  boolean has(int flag) {
    return (flags & flag) != 0;
  }

  boolean kernel() {
    return kind == 0;
  }

  /// Returns whether the call may have put nothing on the device.
  boolean mayBeEmpty() {
    return has(GRAPH | Protocol.TENTATIVE);
  }

  private static long known(long value) {
    return value <= 0 ? Cells.NULL : value;
  }

  /// Starts a row, without the device's times.
  TableWriter write(TableWriter rows, int pid, long runDevice, Name status) {
    rows.row()
        .set(GpuOps.KIND, KINDS.get(kind))
        .set(GpuOps.API, APIS.get(api))
        .set(GpuOps.DEVICE, runDevice)
        .set(GpuOps.STREAM, known(stream))
        .set(GpuOps.NAME, name)
        .set(GpuOps.PID, pid)
        .set(GpuOps.TID, tid)
        .set(GpuOps.CORRELATION_ID, correlation)
        .set(GpuOps.LAUNCH_NS, launchNs)
        .set(GpuOps.BYTES, known(bytes))
        .set(GpuOps.ORDERED, !has(UNORDERED | GRAPH))
        .set(GpuOps.STATUS, status);
    for (int i = 0; i < 3; i++) {
      rows.set(GRID.get(i), known(shape[i])).set(BLOCK.get(i), known(shape[3 + i]));
    }
    return rows;
  }
}
