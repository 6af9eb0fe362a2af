package dev.perfquet.formats.store;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// Makes run ids, which sort by the time a run was added and are unique across hosts.
final class RunIds {
  private static final Pattern FORM = Pattern.compile("\\d{8}-\\d{6}-\\d{3}-[0-9a-f]{10}");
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

  /// Returns the id that a file's name starts with, or null.
  static @Nullable String in(Path file) {
    Matcher id = FORM.matcher(file.getFileName().toString());
    return id.lookingAt() ? id.group() : null;
  }
}
