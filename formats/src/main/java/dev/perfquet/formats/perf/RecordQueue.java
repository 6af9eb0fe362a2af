package dev.perfquet.formats.perf;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Order;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;

/// Puts the records of many CPUs in time order, so that a sample meets its process's mappings.
public final class RecordQueue {
  private final PerfRecord record;
  private ByteBuffer bytes = allocate(1 << 16);
  private long[] times = new long[1 << 10];
  private int[] places = new int[times.length];
  private int[] work = new int[times.length];
  private int[] spare = new int[times.length];
  private int count;
  private long lastTime;

  public RecordQueue(PerfRecord record) {
    this.record = record;
  }

  private static ByteBuffer allocate(int capacity) {
    return ByteBuffer.allocate(capacity).order(LITTLE_ENDIAN);
  }

  /// Adds whole records, from `from` up to `to`. One without a time stays behind the one before it.
  public void add(ByteBuffer records, int from, int to) {
    int length = to - from;
    if (bytes.remaining() < length) {
      bytes = allocate((bytes.position() + length) * 3 / 2).put(bytes.flip());
    }
    int start = bytes.position();
    bytes.put(start, records, from, length).position(start + length);
    for (int at = start; at < start + length; at += record.size()) {
      if (count == times.length) {
        times = Arrays.copyOf(times, count * 3 / 2);
        places = Arrays.copyOf(places, times.length);
        work = new int[times.length];
        spare = new int[times.length];
      }
      long time = record.wrap(bytes.array(), at).time();
      if (record.size() < PerfAbi.HEADER_BYTES) {
        throw new PerfRecord.Malformed(record.type());
      }
      lastTime = time == Cells.NULL ? lastTime : time;
      times[count] = lastTime;
      places[count++] = at;
    }
  }

  /// Returns the size of the records that are waiting.
  public int bytes() {
    return bytes.position();
  }

  /// Passes on, in order, the records up to `limit` on their clock, and keeps the later ones.
  public void flush(long limit, Consumer<PerfRecord> consumer) {
    int[] order = Order.sort(times, count, work, spare);
    for (int i = 0; i < count && times[order[i]] <= limit; i++) {
      consumer.accept(record.wrap(bytes.array(), places[order[i]]));
    }
    int kept = 0;
    int end = 0;
    for (int i = 0; i < count; i++) {
      if (times[i] > limit) {
        int size = PerfAbi.size(bytes, places[i]);
        System.arraycopy(bytes.array(), places[i], bytes.array(), end, size);
        times[kept] = times[i];
        places[kept++] = end;
        end += size;
      }
    }
    count = kept;
    bytes.position(end);
  }
}
