package dev.perfquet.formats.imports.stat;

import dev.perfquet.formats.imports.input.Decimals;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Reads `perf stat -j`. A JSON library cannot: some versions leave a brace out, and under a locale
/// with decimal commas perf writes those too.
final class JsonLines {
  private static final Pattern TOKEN =
      Pattern.compile("[{}]|\"([\\w-]+)\"\\s*:\\s*(?:\"([^\"]*)\"|(\\d[\\d.eE+-]*(?:,\\d+)?))");
  private static final List<String> PLACES =
      List.of("core", "cluster", "cache", "die", "socket", "node", "thread");
  private static final int MOST_FIELDS = 100;

  private final Map<String, String> fields = new HashMap<>();
  private final Consumer<@Nullable Count> counts;
  private boolean open;

  /// `counts` gets null for a count that lacks some of its fields.
  JsonLines(Consumer<@Nullable Count> counts) {
    this.counts = counts;
  }

  static boolean recognises(String head) {
    return head.contains("\"counter-value\"");
  }

  void read(String line) {
    Matcher token = TOKEN.matcher(line);
    while (token.find()) {
      open = !token.group().equals("}");
      if (token.group(1) == null) {
        flush();
      } else if (fields.size() < MOST_FIELDS) {
        fields.put(token.group(1), token.group(2) != null ? token.group(2) : token.group(3));
      }
    }
  }

  /// Ends the file, and returns whether it stops inside an object. A version that leaves the brace
  /// out still ends the line.
  boolean finish(boolean midLine) {
    boolean cut =
        open
            && (midLine
                || !(fields.containsKey("pcnt-running") || fields.containsKey("metric-unit")));
    // The metric follows the count, whose last number may otherwise have lost digits.
    if (!cut || fields.containsKey("metric-value")) {
      flush();
    }
    return cut;
  }

  /// Ends the object being read.
  private void flush() {
    // A metric on a line of its own has no event.
    if (fields.containsKey("counter-value")
        && !(text("event").isEmpty() && fields.containsKey("metric-value"))) {
      String place =
          fields.containsKey("cpu")
              ? "CPU" + text("cpu")
              : PLACES.stream().map(this::text).collect(Collectors.joining());
      long timeNs = Decimals.scaled(number("interval"), 9);
      counts.accept(
          fields.containsKey("interval") && timeNs < 0
              ? null
              : Count.of(
                  timeNs,
                  place,
                  text("cgroup"),
                  text("event").replace("\\/", "/"),
                  text("unit"),
                  number("counter-value"),
                  number("event-runtime"),
                  number("pcnt-running")));
    }
    fields.clear();
  }

  private String text(String field) {
    return fields.getOrDefault(field, "");
  }

  private String number(String field) {
    return text(field).replace(',', '.');
  }
}
