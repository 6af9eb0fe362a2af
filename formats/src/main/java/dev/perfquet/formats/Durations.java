package dev.perfquet.formats;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Reads and writes lengths of time as people do: `250ms`, `1.5s`, `7d`.
public final class Durations {
  private static final Pattern FORM =
      Pattern.compile("\\s*(\\d+\\.?\\d*|\\.\\d+)\\s*([a-zµ]+)\\s*");
  private static final long SECOND = 1_000_000_000L;
  private static final Map<String, Long> UNITS =
      Map.of(
          "ns",
          1L,
          "us",
          1_000L,
          "µs",
          1_000L,
          "ms",
          1_000_000L,
          "s",
          SECOND,
          "m",
          60 * SECOND,
          "min",
          60 * SECOND,
          "h",
          3_600 * SECOND,
          "d",
          86_400 * SECOND,
          "w",
          604_800 * SECOND);
  private static final long LONGEST_NS = 36_525 * (86_400 * SECOND);

  private Durations() {}

  /// Returns the nanoseconds in `text`, which must have a unit and be above zero.
  public static long parse(String text) {
    Matcher form = FORM.matcher(text.toLowerCase(Locale.ROOT));
    Long unit = form.matches() ? UNITS.get(form.group(2)) : null;
    if (unit == null) {
      throw new BadInputException(
          "'" + text + "' is not a duration: give a number and a unit, as in 250ms, 90s, 5m or 7d");
    }
    double ns = Double.parseDouble(form.group(1)) * unit;
    if (ns < 1 || ns > LONGEST_NS) {
      throw new BadInputException(
          "'" + text + "' is out of range: a duration is 1 ns to 100 years");
    }
    return Math.round(ns);
  }

  /// Formats to three significant digits, or to whole seconds from 100 s up.
  public static String format(long ns) {
    double size = Math.abs((double) ns);
    if (size < 1_000) {
      return ns + " ns";
    }
    if (size < 999_500) {
      return digits(ns, 3) + " us";
    }
    return size < 999_500_000 ? digits(ns, 6) + " ms" : digits(ns, 9) + " s";
  }

  private static String digits(long ns, int unitExponent) {
    BigDecimal value = BigDecimal.valueOf(ns, unitExponent);
    double size = Math.abs(value.doubleValue());
    return value.setScale(size < 9.995 ? 2 : size < 99.95 ? 1 : 0, RoundingMode.HALF_UP).toString();
  }
}
