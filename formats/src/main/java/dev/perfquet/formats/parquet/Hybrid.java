package dev.perfquet.formats.parquet;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesInput;

/// Parquet's mix of repeated and bit-packed runs, a page at a time. parquet-java's coders take one
/// value a call, and allocate for each run.
final class Hybrid {
  private static final int GROUP = 8;

  private final byte[] bytes;
  private int at;

  private Hybrid(ByteBuffer from) {
    bytes = from.array();
    at = from.arrayOffset() + from.position();
  }

  /// Encodes a bit that repeats.
  static BytesInput repeat(int bit, int count) {
    return BytesInput.concat(
        BytesInput.fromUnsignedVarInt(count << 1), BytesInput.from(new byte[] {(byte) bit}));
  }

  /// Encodes values as one packed run. zstd finds the repeats, and models values better with no
  /// headers among them.
  static BytesInput pack(int[] values, int count, int width) {
    int groups = Math.ceilDiv(count, GROUP);
    byte[] packed = new byte[groups * width];
    int next = 0;
    long held = 0;
    int bits = 0;
    for (int i = 0; i < count; i++) {
      held |= (long) values[i] << bits;
      for (bits += width; bits >= Byte.SIZE; bits -= Byte.SIZE) {
        packed[next++] = (byte) held;
        held >>>= Byte.SIZE;
      }
    }
    if (bits > 0) {
      packed[next] = (byte) held;
    }
    return BytesInput.concat(
        BytesInput.fromUnsignedVarInt(groups << 1 | 1), BytesInput.from(packed));
  }

  /// Returns whether the first `count` values, of one bit each, are a single run of ones.
  static boolean allOnes(ByteBuffer from, int count) {
    Hybrid runs = new Hybrid(from);
    return runs.header() == count << 1 && runs.bytes[runs.at] == 1;
  }

  /// Decodes `count` places of `width` bits, and stores what `table` has at each.
  static void decode(ByteBuffer from, int width, long[] table, long[] to, int count) {
    Hybrid runs = new Hybrid(from);
    for (int done = 0; done < count; ) {
      int header = runs.header();
      boolean packed = (header & 1) == 1;
      int end = Math.min(count, done + (header >>> 1) * (packed ? GROUP : 1));
      if (packed) {
        runs.unpack(width, table, to, done, end);
      } else {
        runs.unpack((width + 7) & ~7, table, to, done, done + 1);
        Arrays.fill(to, done, end, to[done]);
      }
      done = end;
    }
  }

  private int header() {
    int header = 0;
    for (int shift = 0; ; shift += 7) {
      header |= (bytes[at] & 0x7f) << shift;
      if (bytes[at++] >= 0) {
        return header;
      }
    }
  }

  private void unpack(int width, long[] table, long[] to, int from, int end) {
    byte[] source = bytes;
    int next = at;
    long mask = (1L << width) - 1;
    long held = 0;
    int bits = 0;
    for (int i = from; i < end; i++) {
      for (; bits < width; bits += Byte.SIZE) {
        held |= (source[next++] & 0xffL) << bits;
      }
      to[i] = table[(int) (held & mask)];
      held >>>= width;
      bits -= width;
    }
    at = next;
  }
}
