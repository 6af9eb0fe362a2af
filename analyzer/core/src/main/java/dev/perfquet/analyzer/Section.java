package dev.perfquet.analyzer;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.Durations;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/// A table in a run's summary. Every output format lays it out in its own way.
///
/// @param key its name in JSON
/// @param rows a cell is a string, a number of its heading's unit, or null
public record Section(
    String key, String title, List<Heading> headings, List<List<@Nullable Object>> rows) {
  public enum Unit {
    TEXT,
    NS,
    COUNT,
    SHARE,
    RATIO
  }

  public record Heading(String key, String title, Unit unit) {
    static Heading text(String key) {
      return new Heading(key, key, Unit.TEXT);
    }

    static Heading ns(String title) {
      return new Heading(title.replace(' ', '_') + "_ns", title, Unit.NS);
    }

    static Heading count(String key) {
      return new Heading(key, key, Unit.COUNT);
    }

    /// Returns a cell as people read it.
    public String format(@Nullable Object cell) {
      if (!(cell instanceof Number number)) {
        return cell == null ? "-" : cell.toString();
      }
      return switch (unit) {
        case TEXT -> number.toString();
        case NS -> Durations.format(number.longValue());
        case COUNT -> Words.count(number.doubleValue());
        case SHARE -> Words.percent(number.doubleValue());
        case RATIO -> String.format(Locale.ROOT, "%.2f", number.doubleValue());
      };
    }
  }
}
