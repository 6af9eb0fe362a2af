package dev.perfquet.formats.imports.gpu;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.imports.input.Destination;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/// Records of a fixed number of longs, appended and then read in any order. Past a few megabytes
/// they move to a nameless file, so the heap holds at most an index.
final class Spill implements AutoCloseable {
  private static final int BUFFER_LONGS = 1 << 18;

  private final int width;
  private final Path scratch;
  private long[] buffer = new long[1 << 10];
  private int buffered;
  private int size;
  private @Nullable FileChannel file;
  private @Nullable ByteBuffer bytes;
  private @Nullable Arena arena;
  private @Nullable MemorySegment mapped;

  Spill(int width, Path scratch) {
    this.width = width;
    this.scratch = scratch;
  }

  int size() {
    return size;
  }

  void add(long[] record) {
    if (buffered + width > buffer.length) {
      if (buffer.length < BUFFER_LONGS) {
        buffer = Arrays.copyOf(buffer, buffer.length * 4);
      } else {
        flush();
      }
    }
    System.arraycopy(record, 0, buffer, buffered, width);
    buffered += width;
    size = Math.incrementExact(size);
  }

  private FileChannel flush() {
    try {
      if (file == null || bytes == null) {
        file = Destination.scratchFile(scratch);
        bytes = ByteBuffer.allocateDirect(BUFFER_LONGS * Long.BYTES).order(ByteOrder.nativeOrder());
      }
      bytes.clear().limit(buffered * Long.BYTES).asLongBuffer().put(buffer, 0, buffered);
      while (bytes.hasRemaining()) {
        file.write(bytes);
      }
      buffered = 0;
      return file;
    } catch (IOException e) {
      throw failure(e);
    }
  }

  @SuppressWarnings("MustBeClosedChecker") // close() does.
  private MemorySegment mapped() {
    if (mapped == null) {
      try {
        FileChannel whole = flush();
        arena = Arena.ofConfined();
        mapped = whole.map(FileChannel.MapMode.READ_ONLY, 0, whole.size(), arena);
      } catch (IOException e) {
        throw failure(e);
      }
    }
    return mapped;
  }

  /// Reads a field. Nothing may be added after the first read.
  long get(int index, int field) {
    return file == null
        ? buffer[index * width + field]
        : mapped().getAtIndex(JAVA_LONG, (long) index * width + field);
  }

  void get(int index, long[] record) {
    if (file == null) {
      System.arraycopy(buffer, index * width, record, 0, width);
    } else {
      MemorySegment.copy(mapped(), JAVA_LONG, (long) index * width * Long.BYTES, record, 0, width);
    }
  }

  /// Visits the records' indexes by `key`, which is never negative, and then by `ties`. Null keeps
  /// ties, and keys that differ only in their lowest bits, as they came.
  void inOrder(
      java.util.function.IntToLongFunction key,
      @Nullable Comparator<Integer> ties,
      IntConsumer visitor) {
    long[] packed = new long[size];
    long all = 0;
    for (int i = 0; i < size; i++) {
      packed[i] = key.applyAsLong(i);
      all |= packed[i];
    }
    int indexBits = Integer.SIZE - Integer.numberOfLeadingZeros(size);
    int dropped = Math.max(0, indexBits + 1 - Long.numberOfLeadingZeros(all));
    long mask = (1L << indexBits) - 1;
    for (int i = 0; i < size; i++) {
      packed[i] = packed[i] >>> dropped << indexBits | i;
    }
    Arrays.sort(packed);
    int from = 0;
    while (from < size) {
      int to = from + 1;
      while (ties != null && to < size && packed[to] >>> indexBits == packed[from] >>> indexBits) {
        to++;
      }
      if (ties == null || to == from + 1) {
        visitor.accept((int) (packed[from] & mask));
      } else {
        Arrays.stream(packed, from, to)
            .mapToObj(entry -> (int) (entry & mask))
            .sorted(Comparator.<Integer>comparingLong(key::applyAsLong).thenComparing(ties))
            .forEachOrdered(visitor::accept);
      }
      from = to;
    }
  }

  private PerfquetException failure(IOException e) {
    return new PerfquetException("cannot write a temporary file in " + scratch, e);
  }

  @Override
  public void close() {
    try {
      if (arena != null) {
        arena.close();
      }
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }
}
