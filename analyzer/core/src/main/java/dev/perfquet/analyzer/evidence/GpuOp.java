package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.GpuOps;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.collections.LongArrayList;

/// A row of `gpu_ops`. A field that is unknown is [Cells#NULL], and text is a code.
///
/// @param shape a hash of its grid and block
record GpuOp(
    boolean kernel,
    long device,
    long stream,
    long name,
    long shape,
    long pid,
    long tid,
    long launchNs,
    long startNs,
    long endNs,
    long status) {
  private static final List<Column> SHAPE =
      List.of(
          GpuOps.GRID_X,
          GpuOps.GRID_Y,
          GpuOps.GRID_Z,
          GpuOps.BLOCK_X,
          GpuOps.BLOCK_Y,
          GpuOps.BLOCK_Z);
  private static final List<Column> FIELDS =
      List.of(
          GpuOps.KIND,
          GpuOps.DEVICE,
          GpuOps.STREAM,
          GpuOps.NAME,
          GpuOps.PID,
          GpuOps.TID,
          GpuOps.LAUNCH_NS,
          GpuOps.START_NS,
          GpuOps.END_NS,
          GpuOps.STATUS);

  boolean timed() {
    return startNs != Cells.NULL && endNs >= startNs;
  }

  /// Returns it as part of another run, in which it has no name and no launch.
  GpuOp moved(long otherDevice, long shiftNs) {
    return new GpuOp(
        kernel,
        otherDevice,
        stream,
        Cells.NULL,
        0,
        pid,
        tid,
        Cells.NULL,
        startNs + shiftNs,
        endNs + shiftNs,
        Cells.NULL);
  }

  long ns() {
    return endNs - startNs;
  }

  /// Passes on a run's operations, the timed ones in order of their start.
  ///
  /// Each file is sorted, but a long kernel lands in a later file than its neighbours. A first look
  /// at the starts tells how long a row must be held, so memory follows the disorder and not the
  /// size.
  static void forEach(StoredRun run, Consumer<GpuOp> consumer) {
    LongArrayList earliest = new LongArrayList();
    run.scan(
        GpuOps.TABLE,
        List.of(GpuOps.START_NS),
        batch ->
            earliest.addLong(
                Arrays.stream(batch.values(GpuOps.START_NS), 0, batch.rows())
                    .filter(ns -> ns != Cells.NULL)
                    .min()
                    .orElse(Long.MAX_VALUE)));
    earliest.addLong(Long.MAX_VALUE);
    for (int i = earliest.size() - 2; i >= 0; i--) {
      earliest.setLong(i, Math.min(earliest.getLong(i), earliest.getLong(i + 1)));
    }
    PriorityQueue<GpuOp> held = new PriorityQueue<>(Comparator.comparingLong(GpuOp::startNs));
    long kernel = run.names().code(GpuOps.KERNEL);
    int[] batches = {0};
    run.scan(
        GpuOps.TABLE,
        Stream.concat(FIELDS.stream(), SHAPE.stream()).toList(),
        batch -> {
          long safeNs = earliest.getLong(++batches[0]);
          long[][] f = FIELDS.stream().map(batch::values).toArray(long[][]::new);
          long[][] dimensions = SHAPE.stream().map(batch::values).toArray(long[][]::new);
          for (int i = 0; i < batch.rows(); i++) {
            long shape = 0;
            for (long[] dimension : dimensions) {
              shape = shape * 0x9E3779B97F4A7C15L + dimension[i];
            }
            GpuOp op =
                new GpuOp(
                    f[0][i] == kernel,
                    f[1][i],
                    f[2][i],
                    f[3][i],
                    shape,
                    f[4][i],
                    f[5][i],
                    f[6][i],
                    f[7][i],
                    f[8][i],
                    f[9][i]);
            while (!held.isEmpty() && held.element().startNs <= Math.min(safeNs, op.startNs)) {
              consumer.accept(held.remove());
            }
            if (op.startNs <= safeNs) {
              consumer.accept(op);
            } else {
              held.add(op);
            }
          }
        });
    while (!held.isEmpty()) {
      consumer.accept(held.remove());
    }
  }
}
