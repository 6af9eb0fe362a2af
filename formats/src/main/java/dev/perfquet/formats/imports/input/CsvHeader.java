package dev.perfquet.formats.imports.input;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The header row of a CSV file, found below any title or chatter.
///
/// @param line how many lines come before it
/// @param titles as the file spells them
/// @param places each column's place, by its title in lower case without unit, spaces or
///   punctuation
public record CsvHeader(
    int line, char delimiter, List<String> titles, Map<String, Integer> places) {
  private static final Pattern UNIT = Pattern.compile("[(\\[]([^(\\[]*)[)\\]]");
  private static final Pattern NOISE = Pattern.compile(UNIT.pattern() + "|[^a-z0-9]");

  /// Returns the first line of `head` that has all of the columns, or null.
  public static @Nullable CsvHeader find(String head, String... columns) {
    List<String> lines = head.lines().toList();
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i);
      if (!Stream.of(columns).allMatch(key(line)::contains)) {
        continue;
      }
      for (char delimiter : ",;\t|".toCharArray()) {
        List<String> titles = List.of(line.split(Pattern.quote(String.valueOf(delimiter)), -1));
        Map<String, Integer> places = new HashMap<>();
        for (int place = 0; place < titles.size(); place++) {
          places.putIfAbsent(key(titles.get(place)), place);
        }
        places.remove("");
        if (places.keySet().containsAll(List.of(columns))) {
          return new CsvHeader(i, delimiter, titles, places);
        }
      }
    }
    return null;
  }

  static String key(String title) {
    return NOISE.matcher(title.toLowerCase(Locale.ROOT)).replaceAll("");
  }

  public boolean has(String column) {
    return places.containsKey(column);
  }

  String title(String column) {
    return titles.get(places.getOrDefault(column, 0)).replace("\"", "").strip();
  }

  /// Returns what a column's title has in brackets, in lower case.
  public String unit(String column) {
    Matcher unit = UNIT.matcher(title(column));
    return has(column) && unit.find() ? unit.group(1).strip().toLowerCase(Locale.ROOT) : "";
  }
}
