package dev.perfquet.formats.imports.stat;

import dev.perfquet.formats.imports.input.Decimals;
import dev.perfquet.formats.imports.input.Numerals;
import dev.perfquet.formats.table.Cells;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Reads the lines of `perf stat -x`, which has no header, quotes nothing, and lets the separator
/// occur in event names and as the decimal mark:
///
/// `[time] [place [CPUs]] value unit event [cgroup] [variance%] running percent [metric unit]`
final class SeparatedLines {
  private static final Pattern VALUE =
      Pattern.compile("\\d[\\d.,' \u00a0\u202f]*([eE][-+]?\\d+)?|<not.(counted|supported)>");
  private static final Pattern PERCENT = Pattern.compile("(\\d\\d?|10\\d)([.,]\\d+)?");
  private static final Pattern AGGREGATE = Pattern.compile("[SN]\\d+(-[A-Z]+\\d+){0,5}");
  private static final Pattern PLACE = Pattern.compile("CPU\\d+|" + AGGREGATE.pattern());

  private static final Pattern PLACE_OR_THREAD = Pattern.compile(PLACE.pattern() + "|.+-\\d+");
  private static final Pattern INDENT = Pattern.compile("^ +");
  private static final Pattern DIGITS = Pattern.compile("\\d+");

  /// Whatever stands twice between a value and an event without a unit.
  private static final Pattern SEPARATOR =
      Pattern.compile("[\\d>]([^\\p{Alnum}\\n\\r]{1,4}|[^\\d\\s]{1,8})(?:msec)?\\1[a-zA-Z]");

  private final String separator;

  /// A regular expression. String.split needs no matcher for one plain or escaped character.
  private final String splitter;

  private final Numerals numerals;

  private SeparatedLines(String separator, String head) {
    this.separator = separator;
    splitter = separator.matches("\\W") ? "\\" + separator : Pattern.quote(separator);

    numerals = new Numerals(head, separator);
  }

  /// Returns a reader for the separator that makes sense of the most lines, or null if none does of
  /// any.
  static @Nullable SeparatedLines detect(String head) {
    List<String> lines = head.lines().filter(line -> line.length() < 2_000).limit(500).toList();
    SeparatedLines best = null;
    long most = 0;
    for (String separator :
        Stream.concat(
                Stream.of(",", ";", "\t", "|"),
                SEPARATOR.matcher(head).results().map(found -> found.group(1)).limit(20))
            .distinct()
            .toList()) {
      SeparatedLines reader = new SeparatedLines(separator, head);
      long read =
          lines.stream()
              .filter(line -> line.contains(separator) && reader.parse(line) != null)
              .limit(20)
              .count();
      if (read > most) {
        best = reader;
        most = read;
      }
    }
    return best;
  }

  private List<String> split(String line) {
    String text =
        (separator.isBlank() ? INDENT.matcher(line).replaceFirst("") : line)
            .replace("<not ", "<not_");
    List<String> fields = new ArrayList<>();
    boolean quoted = false;
    for (String piece : text.split(splitter, 200)) {
      // Only a spreadsheet adds quotes.
      String field = quoted ? fields.removeLast() + separator + piece : piece;
      quoted =
          field.stripLeading().startsWith("\"")
              && !(field.strip().length() > 1 && field.strip().endsWith("\""));
      fields.add(quoted ? field : field.replace("\"", "").strip());
    }
    return fields;
  }

  private static boolean isValue(String field) {
    return VALUE.matcher(field).matches();
  }

  /// Returns whether a line that [#parse] could not read was meant to hold a count. The others are
  /// comments, metrics and the measured program's own output.
  boolean damaged(String line, boolean afterCounts) {
    List<String> fields = split(line);
    // Before the counts, the program may have printed any number.
    if (!afterCounts
        && (fields.size() < 5
            || fields.stream().allMatch(field -> field.isEmpty() || isValue(field)))) {
      return false;
    }
    int at =
        fields.size() > 1
                && fields.getFirst().matches("\\d+[.,]\\d+")
                && (fields.get(1).isEmpty() || !Character.isLowerCase(fields.get(1).charAt(0)))
            ? 1
            : 0;
    if (at < fields.size() - 1 && PLACE_OR_THREAD.matcher(fields.get(at)).matches()) {
      at += AGGREGATE.matcher(fields.get(at)).matches() ? 2 : 1;
    }
    if (at < fields.size() && !isValue(fields.get(at))) {
      // A line that would be a count, had it a value, has lost that value.
      List<String> mended = new ArrayList<>(fields);
      mended.set(at, "1");
      if (parse(mended) != null) {
        return true;
      }
    }
    return at >= fields.size()
        || isValue(fields.get(at))
        || fields.get(at).startsWith("<not")
        || (fields.size() == at + 1 && (at > 0 || PLACE.matcher(fields.get(at)).matches()));
  }

  /// Returns a line's count, or null if it has none.
  @Nullable Count parse(String line) {
    return parse(split(line));
  }

  private @Nullable Count parse(List<String> fields) {
    int value = 0;
    while (value + 4 < fields.size()
        && !(isValue(fields.get(value))
            && !isValue(fields.get(value + 1))
            && !fields.get(value + 2).isEmpty()
            && !isValue(fields.get(value + 2)))) {
      value++;
    }
    if (value + 4 >= fields.size() || value > 4) {
      return null;
    }
    StringBuilder event = new StringBuilder(fields.get(value + 2));
    int next = value + 3;
    while (next < fields.size()
        && event.indexOf("/") >= 0
        && event.indexOf("/") == event.lastIndexOf("/")
        && !event.toString().startsWith("mem:")) {
      event
          .append(separator.equals("/") || separator.equals("=") ? separator : ",")
          .append(fields.get(next++));
    }
    int running = next;
    while (running + 1 < fields.size()
        && !(isValue(fields.get(running)) && PERCENT.matcher(fields.get(running + 1)).matches())) {
      running++;
    }
    if (running + 1 >= fields.size()) {
      return null;
    }

    String percent = fields.get(running + 1);
    // With a comma for both, 100,00 is two fields. A metric of two digits would have its unit next.
    boolean commaIsBoth =
        separator.equals(",")
            && DIGITS.matcher(percent).matches()
            && running + 2 < fields.size()
            && fields.get(running + 2).matches("\\d\\d")
            && (running + 3 == fields.size() || fields.get(running + 3).matches("-?\\d*"));
    List<String> between = new ArrayList<>(fields.subList(next, running));
    if (!between.isEmpty() && between.getLast().endsWith("%")) {
      between.removeLast();
      if (commaIsBoth && !between.isEmpty()) {
        between.removeLast();
      }
    }
    if (":-_.".contains(separator)) {
      between.forEach(part -> event.append(separator).append(part));
      between.clear();
    }
    List<String> before = new ArrayList<>(fields.subList(0, value));
    String unit = fields.get(value + 1);
    String number = fields.get(value);
    if (commaIsBoth
        && !before.isEmpty()
        && before.getLast().matches("\\d+")
        && !(value > 1 && AGGREGATE.matcher(before.get(value - 2)).matches())) {
      number = before.removeLast() + "." + number;
    } else {
      number = plain(number, unit.isEmpty() || unit.equals("ns"));
    }

    long timeNs = Cells.NULL;
    if (!before.isEmpty() && isValue(before.getFirst())) {
      timeNs = Decimals.scaled(before.removeFirst().replace(',', '.'), 9);
      if (timeNs < 0) {
        return null;
      }
    } else if (!before.isEmpty() && before.getFirst().equals("summary")) {
      before.removeFirst();
    }
    if (!before.isEmpty() && !PLACE_OR_THREAD.matcher(before.getFirst()).matches()) {
      return null;
    }
    return Count.of(
        timeNs,
        before.isEmpty() ? "" : before.getFirst(),
        String.join(separator, between),
        event.toString(),
        unit,
        number,
        plain(fields.get(running), true),
        commaIsBoth ? percent + "." + fields.get(running + 2) : percent.replace(',', '.'));
  }

  /// Returns "", which is no number, for one that is ambiguous or that a spreadsheet rounded.
  private String plain(String number, boolean whole) {
    String plain = Objects.requireNonNullElse(numerals.plain(number, whole), "");
    return Decimals.parse(plain) instanceof BigDecimal parsed && parsed.scale() < 0 ? "" : plain;
  }
}
