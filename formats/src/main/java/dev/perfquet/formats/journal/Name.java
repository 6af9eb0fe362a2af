package dev.perfquet.formats.journal;

import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/// A string that many rows hold. It remembers its code, so writing it again costs no look-up.
///
/// Only the thread that writes the run may use it in rows.
public final class Name {
  /// Starts a name that is settled when its segment is sealed. No other name holds this character.
  private static final char LATE = '\0';

  private static final AtomicLong LATE_KEYS = new AtomicLong();

  final String text;
  private final long hash;
  int code;
  @Nullable Object codeOwner;

  private Name(String text) {
    this.text = text;
    long fnv = 0xcbf29ce484222325L;
    for (int i = 0; i < text.length(); i++) {
      fnv = (fnv ^ text.charAt(i)) * 0x100000001b3L;
    }
    this.hash = fnv;
  }

  public static Name of(String text) {
    return new Name(clean(text));
  }

  /// Returns a name whose text is not known yet. If none comes, it is stored as `fallback`.
  public static Name late(@Nullable String fallback) {
    return new Name(
        LATE
            + Long.toString(LATE_KEYS.incrementAndGet())
            + LATE
            + (fallback == null ? "" : fallback));
  }

  static String clean(String text) {
    return text.replace(LATE, '\uFFFD');
  }

  /// Returns what a journaled text is stored as, given the answers for late names.
  static @Nullable String settle(String text, Map<String, String> answers) {
    if (text.isEmpty() || text.charAt(0) != LATE) {
      return text;
    }
    String settled = answers.getOrDefault(text, text.substring(text.lastIndexOf(LATE) + 1));
    return settled.isEmpty() ? null : settled;
  }

  public String text() {
    return text;
  }

  /// Returns a 64-bit hash of the text.
  public long hash() {
    return hash;
  }
}
