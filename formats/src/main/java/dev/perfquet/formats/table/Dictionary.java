package dev.perfquet.formats.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.agrona.collections.Object2IntHashMap;
import org.jspecify.annotations.Nullable;

/// Gives each distinct string a small code, so that hot loops compare and count integers.
public final class Dictionary {
  private static final int FEWEST_SLOTS = 1 << 12;
  private static final int MOST_SLOTS = 1 << 19;
  private static final long MIX = 0x9E3779B97F4A7C15L;
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final List<String> texts = new ArrayList<>();
  private final Object2IntHashMap<String> codes = new Object2IntHashMap<>(-1);
  private byte[][] recent = new byte[0][];
  private int[] recentCodes = {};

  /// Returns the code of `text`, adding it if it is new.
  public int code(String text) {
    int code = codes.getValue(text);
    if (code < 0) {
      code = texts.size();
      texts.add(text);
      codes.put(text, code);
    }
    return code;
  }

  /// Returns the code of some UTF-8 bytes. Recent ones are found without making a string.
  public int code(byte[] utf8, int from, int to) {
    if (recent.length < MOST_SLOTS && recent.length <= 4 * texts.size()) {
      recent =
          new byte[Math.clamp(16L * Integer.highestOneBit(texts.size()), FEWEST_SLOTS, MOST_SLOTS)]
              [];
      recentCodes = new int[recent.length];
    }
    int slot = hash(utf8, from, to) & (recent.length - 1);
    // A string has two places, so that two frequent ones need not evict each other.
    if (recent[slot] != null && !holds(slot, utf8, from, to)) {
      slot ^= 1;
    } else if (recent[slot] != null) {
      return recentCodes[slot];
    }
    if (recent[slot] == null || !holds(slot, utf8, from, to)) {
      recent[slot] = Arrays.copyOfRange(utf8, from, to);
      recentCodes[slot] = code(new String(utf8, from, to - from, UTF_8));
    }
    return recentCodes[slot];
  }

  private boolean holds(int slot, byte[] utf8, int from, int to) {
    return Arrays.equals(recent[slot], 0, recent[slot].length, utf8, from, to);
  }

  private static int hash(byte[] utf8, int from, int to) {
    long hash = (long) to - from;
    if (to - from < Long.BYTES) {
      for (int i = from; i < to; i++) {
        hash = hash << Byte.SIZE ^ utf8[i];
      }
    } else {
      for (int i = from; i < to - Long.BYTES; i += Long.BYTES) {
        hash = Long.rotateLeft((hash ^ (long) WORDS.get(utf8, i)) * MIX, Integer.SIZE);
      }
      hash ^= (long) WORDS.get(utf8, to - Long.BYTES);
    }
    return (int) (((hash ^ hash >>> Integer.SIZE) * MIX) >>> Integer.SIZE);
  }

  public String text(long code) {
    return texts.get((int) code);
  }

  /// Returns the string for a cell, which may be [Cells#NULL].
  public @Nullable String textOrNull(long cell) {
    return cell == Cells.NULL ? null : text(cell);
  }

  public int size() {
    return texts.size();
  }
}
