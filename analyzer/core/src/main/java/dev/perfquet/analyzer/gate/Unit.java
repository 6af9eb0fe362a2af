package dev.perfquet.analyzer.gate;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Durations;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// What a metric is measured in.
public enum Unit {
  NS,
  BYTES,
  COUNT;

  private static final Pattern SIZE = Pattern.compile("(\\d+\\.?\\d*) *([kmgt]?)(i?)b?");

  public static Unit of(String metric) {
    if (metric.endsWith("_ns") || metric.matches("counter\\.(task|cpu)-clock(:.*)?")) {
      return NS;
    }
    return metric.endsWith("_bytes") ? BYTES : COUNT;
  }

  public String format(double value) {
    return switch (this) {
      case NS -> Durations.format(Math.round(value));
      case BYTES ->
          Math.abs(value) < 1 << 17
              ? Words.count(Math.round(value)) + " B"
              : Words.bytes(Math.round(value));
      case COUNT -> Words.count(value);
    };
  }

  /// Reads `5ms`, `200MiB` or `1.5e9`, whichever suits the unit.
  public double parse(String text, String metric) {
    String plain = text.strip().toLowerCase(Locale.ROOT);
    if (plain.equals("0") || (this == COUNT && plain.matches("\\d+\\.?\\d*(e\\d\\d?)?"))) {
      return Double.parseDouble(plain);
    }
    if (this == NS) {
      return Durations.parse(text);
    }
    Matcher size = SIZE.matcher(plain);
    if (this == BYTES && size.matches()) {
      return Double.parseDouble(size.group(1))
          * Math.pow(
              plain.matches(".*[kmgt]b") ? 1000 : 1024,
              size.group(2).isEmpty() ? 0 : 1 + "kmgt".indexOf(size.group(2)));
    }
    throw new BadInputException(
        "'"
            + text
            + "' does not suit "
            + metric
            + ": give "
            + (this == BYTES ? "a size such as 200MiB" : "a plain number"));
  }
}
