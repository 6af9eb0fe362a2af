package dev.perfquet.reports;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/// Lays out text for a terminal.
public final class Terminal {
  private static final int WIDTH = 100;

  private Terminal() {}

  /// Spells out the characters that could move the cursor, recolour or reorder what follows.
  public static String safe(String text) {
    StringBuilder safe = new StringBuilder(text.length());
    text.codePoints()
        .forEach(
            c -> {
              int type = Character.getType(c);
              if (type == Character.CONTROL
                  || type == Character.FORMAT
                  || type == Character.LINE_SEPARATOR
                  || type == Character.PARAGRAPH_SEPARATOR) {
                safe.append(String.format(Locale.ROOT, c < 0x100 ? "\\x%02x" : "\\u%04x", c));
              } else {
                safe.appendCodePoint(c);
              }
            });
    return safe.toString();
  }

  /// Returns a paragraph that follows `lead`, with later lines indented as far.
  public static String wrap(String lead, String text) {
    StringBuilder out = new StringBuilder(lead);
    int column = lead.length();
    for (String word : safe(text).split(" ", -1)) {
      if (column > lead.length()) {
        boolean fits = column + 1 + word.length() <= WIDTH;
        out.append(fits ? " " : "\n" + " ".repeat(lead.length()));
        column = fits ? column + 1 : lead.length();
      }
      out.append(word);
      column += word.length();
    }
    return out.append('\n').toString();
  }

  /// Returns rows in columns. `alignment` has `l` or `r` for each column.
  public static String table(String indent, String alignment, List<List<String>> rows) {
    List<List<String>> cells =
        rows.stream().map(row -> row.stream().map(Terminal::safe).toList()).toList();
    int[] widths = new int[alignment.length()];
    cells.forEach(row -> Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length())));
    StringBuilder out = new StringBuilder();
    for (List<String> row : cells) {
      StringBuilder line = new StringBuilder(indent);
      for (int i = 0; i < widths.length; i++) {
        String padding = " ".repeat(widths[i] - row.get(i).length());
        line.append(alignment.charAt(i) == 'r' ? padding + row.get(i) : row.get(i) + padding)
            .append("  ");
      }
      out.append(line.toString().stripTrailing()).append('\n');
    }
    return out.toString();
  }
}
