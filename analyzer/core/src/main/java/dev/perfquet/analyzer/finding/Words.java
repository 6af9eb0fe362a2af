package dev.perfquet.analyzer.finding;

import java.util.Locale;

/// Writes figures for people.
public final class Words {
  private Words() {}

  public static String count(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  public static String count(double value) {
    return String.format(
        Locale.ROOT,
        value == Math.rint(value) || Math.abs(value) >= 1000 ? "%,.0f" : "%,.3f",
        value);
  }

  /// Returns a count and its noun: `1 sample`, `2,000 samples`.
  public static String count(long value, String noun) {
    return count(value) + " " + noun + (value == 1 ? "" : "s");
  }

  /// Never rounds to none or all.
  public static String percent(double share) {
    if (share > 0 && share < 0.001) {
      return "under 0.1%";
    }
    if (share < 1 && share > 0.999) {
      return "over 99.9%";
    }
    return String.format(
        Locale.ROOT,
        (share > 0 && share < 0.1) || (share > 0.99 && share < 1) ? "%.1f%%" : "%.0f%%",
        100 * share);
  }

  public static String bytes(long bytes) {
    return bytes < 1 << 30
        ? String.format(Locale.ROOT, "%.1f MiB", bytes / (double) (1 << 20))
        : String.format(Locale.ROOT, "%.2f GiB", bytes / (double) (1 << 30));
  }

  /// Returns a constant as users see it: `CPU_WAIT` is `cpu-wait`.
  public static String label(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /// Shortens a long name in its middle, where a C++ signature says least.
  public static String clip(String text, int width) {
    int length = text.codePointCount(0, text.length());
    return length <= width
        ? text
        : text.substring(0, text.offsetByCodePoints(0, width - 15))
            + "..."
            + text.substring(text.offsetByCodePoints(0, length - 12));
  }

  /// Returns a kernel's or region's name for a sentence. The finding's subject has all of it.
  public static String name(String name) {
    return clip(name.replaceFirst("^void ", ""), 72);
  }

  public static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
