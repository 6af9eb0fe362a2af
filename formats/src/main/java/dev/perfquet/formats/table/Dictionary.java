package dev.perfquet.formats.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.agrona.collections.Object2IntHashMap;
import org.jspecify.annotations.Nullable;

/// Gives each distinct string a small code, so that hot loops compare and count integers.
public final class Dictionary {
  private static final int RECENT_BITS = 12;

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
    if (recent.length == 0) {
      recent = new byte[1 << RECENT_BITS][];
      recentCodes = new int[1 << RECENT_BITS];
    }
    int length = to - from;
    int hash =
        length == 0
            ? 0
            : ((length * 31 + utf8[from]) * 31 + utf8[from + length / 2]) * 31 + utf8[to - 1];
    hash = length < 4 ? hash : (hash * 31 + utf8[to - 2]) * 31 + utf8[to - 1 - length / 4];
    int slot = (hash * 0x9E3779B1) >>> (32 - RECENT_BITS);
    byte[] seen = recent[slot];
    if (seen == null || !Arrays.equals(seen, 0, seen.length, utf8, from, to)) {
      recent[slot] = Arrays.copyOfRange(utf8, from, to);
      recentCodes[slot] = code(new String(utf8, from, length, UTF_8));
    }
    return recentCodes[slot];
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
