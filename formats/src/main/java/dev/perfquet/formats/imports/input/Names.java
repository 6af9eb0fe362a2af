package dev.perfquet.formats.imports.input;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.symbols.Demangler;
import dev.perfquet.formats.table.Cells;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Object2IntHashMap;
import org.jspecify.annotations.Nullable;

/// Numbers the distinct names of an import.
public final class Names {
  private static final int MOST_NAMES = 500_000;
  private static final long MOST_CHARS = 32 << 20;

  private final List<Name> names = new ArrayList<>();
  private final Object2IntHashMap<String> codes = new Object2IntHashMap<>(-1);
  private long chars;

  public int code(String text, Input file) {
    int code = codes.getValue(text);
    return code >= 0 ? code : add(text, file);
  }

  private int add(String text, Input file) {
    chars += text.length();
    if (names.size() == MOST_NAMES || chars > MOST_CHARS) {
      throw file.bad(
          "it has more distinct names than the limit of 500,000, or 32 million characters in all. Trace a shorter stretch");
    }
    codes.put(text, names.size());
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
