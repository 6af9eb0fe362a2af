package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.GpuDevices;
import dev.perfquet.formats.table.GpuWaits;
import dev.perfquet.formats.table.Runs;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/// The calls that promise that a stream's or a device's work is done, and which of them broke that
/// promise.
public final class Finishes {
  private static final Pattern STREAM_CALL = Pattern.compile("clFinish|.*StreamSynchronize.*");
  private static final Pattern DEVICE_CALL = Pattern.compile(".*(Device|Ctx)Synchronize.*");

  /// Stands for every stream of a device.
  private static final long ALL_STREAMS = -1;

  /// Only a thread's own launches are sure to have been queued before its call.
  private record Key(long pid, long tid, long device, long stream) {}

  private static final class Calls {
    final LongArrayList starts = new LongArrayList(2, Cells.NULL);
    final LongArrayList ends = new LongArrayList(2, Cells.NULL);
    final BitSet early = new BitSet(0);
    final long call;

    Calls(long call) {
      this.call = call;
    }
  }

  private final Dictionary names;
  private final Map<Key, Calls> calls = new HashMap<>();
  private final boolean oneDevice;
  private final long toleranceNs;
  private long worstNs;
  private long worstCall = Cells.NULL;
  private long worstOp = Cells.NULL;

  Finishes(Evidence evidence) {
    names = evidence.run().names();
    oneDevice = evidence.run().count(GpuDevices.TABLE) <= 1;
    // Device times are fitted to the host's clock, and other tools fit them less closely.
    toleranceNs = "record".equals(evidence.info().text(Runs.SOURCE)) ? 200_000 : 1_000_000;
    Map<Long, Integer> scopes = new HashMap<>();
    evidence
        .run()
        .scan(
            GpuWaits.TABLE,
            GpuWaits.TABLE.columns(),
            batch -> {
              long[][] f =
                  Stream.of(
                          GpuWaits.CALL,
                          GpuWaits.PID,
                          GpuWaits.TID,
                          GpuWaits.DEVICE,
                          GpuWaits.STREAM,
                          GpuWaits.START_NS,
                          GpuWaits.END_NS)
                      .map(batch::values)
                      .toArray(long[][]::new);
              for (int i = 0; i < batch.rows(); i++) {
                long call = f[0][i];
                int scope =
                    scopes.computeIfAbsent(
                        call,
                        code ->
                            STREAM_CALL.matcher(names.text(code)).matches()
                                ? 1
                                : DEVICE_CALL.matcher(names.text(code)).matches() ? 2 : 0);
                if (scope != 0
                    && f[2][i] != Cells.NULL
                    && f[6][i] != Cells.NULL
                    && (scope == 2 || f[4][i] != Cells.NULL)) {
                  Calls known =
                      calls.computeIfAbsent(
                          key(f[1][i], f[2][i], f[3][i], scope == 1 ? f[4][i] : ALL_STREAMS),
                          _ -> new Calls(call));
                  known.starts.addLong(f[5][i]);
                  known.ends.addLong(f[6][i]);
                }
              }
            });
  }

  private Key key(long pid, long tid, long device, long stream) {
    return new Key(pid, tid, oneDevice ? 0 : device, stream);
  }

  void check(GpuOp op) {
    if (!calls.isEmpty() && op.launchNs() != Cells.NULL) {
      check(op, calls.get(key(op.pid(), op.tid(), op.device(), op.stream())));
      check(op, calls.get(key(op.pid(), op.tid(), op.device(), ALL_STREAMS)));
    }
  }

  private void check(GpuOp op, @Nullable Calls known) {
    if (known == null) {
      return;
    }
    int next = Collections.binarySearch(known.starts, op.launchNs() + 1);
    next = next < 0 ? -next - 1 : next;
    long earlyNs = next < known.ends.size() ? op.endNs() - known.ends.getLong(next) : 0;
    if (earlyNs > toleranceNs) {
      known.early.set(next);
      if (earlyNs > worstNs) {
        worstNs = earlyNs;
        worstCall = known.call;
        worstOp = op.name();
      }
    }
  }

  public boolean any() {
    return !calls.isEmpty();
  }

  /// Returns how many calls returned before their work had ended.
  public long early() {
    return calls.values().stream().mapToLong(known -> known.early.cardinality()).sum();
  }

  public long worstNs() {
    return worstNs;
  }

  public @Nullable String worstCall() {
    return names.textOrNull(worstCall);
  }

  public @Nullable String worstOp() {
    return names.textOrNull(worstOp);
  }
}
