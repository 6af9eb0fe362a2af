package dev.perfquet.formats.imports.input;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.symbols.Demangler;
import dev.perfquet.formats.table.Cells;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Numbers the distinct names of an import. Finding a known one allocates nothing.
public final class Names {
  private static final int MOST_NAMES = 500_000;
  private static final long MOST_CHARS = 32 << 20;

  private final List<Name> names = new ArrayList<>();
  private final Map<java.nio.CharBuffer, Integer> codes = new HashMap<>();
  private final char[][] recent = new char[1 << 12][];
  private final int[] recentCodes = new int[recent.length];
  private long chars;

  public int code(String text, Input file) {
    return code(text.toCharArray(), 0, text.length(), file);
  }

  public int code(char[] text, int from, int to, Input file) {
    // Kernels' names run to kilobytes and differ anywhere, so a sample of each picks the slot.
    int hash = to - from;
    for (int i = to - 1, step = 1 + (to - from) / 16; i >= from; i -= step) {
      hash = hash * 31 + text[i];
    }
    int slot = (hash ^ hash >>> 12) & (recent.length - 1);
    char[] known = recent[slot];
    if (known == null || !Arrays.equals(known, 0, known.length, text, from, to)) {
      char[] copy = Arrays.copyOfRange(text, from, to);
      recentCodes[slot] =
          codes.computeIfAbsent(java.nio.CharBuffer.wrap(copy), _ -> add(new String(copy), file));
      recent[slot] = copy;
    }
    return recentCodes[slot];
  }

  private int add(String text, Input file) {
    chars += text.length();
    if (names.size() == MOST_NAMES || chars > MOST_CHARS) {
      throw file.bad(
          "it has more distinct names than the limit of 500,000, or 32 million characters in all. Trace a shorter stretch");
    }
    names.add(
        Name.of(
            text.startsWith("_Z") ? Demangler.readable(text.replaceFirst("\\.kd$", "")) : text));
    return names.size() - 1;
  }

  public @Nullable Name name(long code) {
    return code == Cells.NULL ? null : names.get((int) code);
  }

  public String text(long code) {
    return code == Cells.NULL ? "" : names.get((int) code).text();
  }
}
