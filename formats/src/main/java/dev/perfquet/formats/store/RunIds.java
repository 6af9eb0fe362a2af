package dev.perfquet.formats.store;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/// Makes run ids, which sort by the time a run was added and are unique across hosts.
final class RunIds {
  /// Each 0 stands for a digit, and each x for a hexadecimal one.
  private static final String FORM = "00000000-000000-000-xxxxxxxxxx";

  static final int LENGTH = FORM.length();

  private static final AtomicLong LAST_MILLIS = new AtomicLong();

  private RunIds() {}

  static String next() throws IOException {
    // Runs added within one millisecond by one process still sort in order.
    long millis = LAST_MILLIS.updateAndGet(last -> Math.max(last + 1, System.currentTimeMillis()));
    String digits = Instant.ofEpochMilli(millis).toString().replaceAll("\\D", "") + "000";
    long random = new java.security.SecureRandom().nextLong();
    return String.join(
        "-",
        digits.substring(0, 8),
        digits.substring(8, 14),
        digits.substring(14, 17),
        HexFormat.of().toHexDigits(random, 10));
  }

  /// Returns when a run was added, since 1970. Digits that are no time give 0.
  static long addedNs(String runId) {
    try {
      return TimeUnit.MILLISECONDS.toNanos(
          java.time.LocalDateTime.parse(
                  runId.substring(0, 19), DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss-SSS"))
              .toInstant(ZoneOffset.UTC)
              .toEpochMilli());
    } catch (java.time.format.DateTimeParseException e) {
      return 0;
    }
  }

  /// Returns the id that a file's name starts with, or null.
  static @Nullable String in(Path file) {
    return in(file.getFileName().toString());
  }

  /// A regular expression would take most of the time that listing a large store does.
  static @Nullable String in(String name) {
    boolean fits = name.length() >= FORM.length();
    for (int i = 0; fits && i < FORM.length(); i++) {
      char c = name.charAt(i);
      fits =
          FORM.charAt(i) == '-'
              ? c == '-'
              : (c >= '0' && c <= '9') || (FORM.charAt(i) == 'x' && c >= 'a' && c <= 'f');
    }
    return fits ? name.substring(0, FORM.length()) : null;
  }
}
