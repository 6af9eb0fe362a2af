package dev.perfquet.formats.imports.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.perfquet.formats.table.Cells;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/// Reads decimal numbers exactly. A double would round a timestamp in nanoseconds.
public final class Decimals {
  private static final int MOST_DIGITS = 18;
  private static final int MOST_SCALE = 400;

  private Decimals() {}

  /// Returns the number times ten to the `shift`, rounded, or [Cells#NULL] if it is no number or
  /// does not fit. The plain form costs no allocation.
  public static long scaled(byte[] text, int from, int to, int shift) {
    long value = 0;
    int point = -1;
    for (int i = from; i < to; i++) {
      byte c = text[i];
      if (c >= '0' && c <= '9') {
        value = value * 10 + (c - '0');
      } else if (c == '.' && point < 0) {
        point = i;
      } else {
        return scaled(new String(text, from, to - from, ISO_8859_1), shift);
      }
    }
    int missing = shift - (point < 0 ? 0 : to - point - 1);
    int whole = (point < 0 ? to : point) - from;
    // One more digit fits if it leads with less than 9, as nanoseconds since 1970 do.
    if (whole == 0 || missing < 0 || whole + shift > MOST_DIGITS + (text[from] < '9' ? 1 : 0)) {
      return scaled(new String(text, from, to - from, ISO_8859_1), shift);
    }
    for (; missing > 0; missing--) {
      value *= 10;
    }
    return value;
  }

  public static long scaled(String text, int shift) {
    BigDecimal number = parse(text);
    if (number == null) {
      return Cells.NULL;
    }
    BigDecimal rounded = number.movePointRight(shift).setScale(0, java.math.RoundingMode.HALF_UP);
    return rounded.precision() <= MOST_DIGITS || rounded.toBigInteger().bitLength() < Long.SIZE
        ? rounded.longValue()
        : Cells.NULL;
  }

  /// Returns null for what is no number, or has so many digits that arithmetic on it would hang.
  public static @Nullable BigDecimal parse(String text) {
    try {
      BigDecimal number = text.length() > MOST_SCALE ? null : new BigDecimal(text);
      return number == null || number.scale() > MOST_SCALE || number.scale() < -MOST_SCALE
          ? null
          : number;
    } catch (NumberFormatException e) {
      return null;
    }
  }
}
