package dev.perfquet.formats.imports.input;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// Undoes what a spreadsheet does to numbers: digits in groups, and a comma for the decimal point.
public final class Numerals {
  private static final Pattern GROUPED =
      Pattern.compile(
          "[-+]?[1-9]\\d{0,2}([.,'\u2019 \u00a0\u202f])\\d{3}(?:\\1\\d{3}){0,8}([.,]\\d+)?");
  private static final Pattern SURE_DECIMAL =
      Pattern.compile(
          "(?m)(?:^|[;\t|\"])(?:(?:0|\\d{4,20})([.,])\\d+|[\\d., ]{0,30}\\d([.,])(?:\\d{1,2}|\\d{4,}))(?=$|[;\t|\"])");

  /// The file's decimal mark, or 0 if nothing shows it.
  private final char decimalMark;

  /// Learns the decimal mark from the start of a file.
  public Numerals(String head, String delimiter) {
    Matcher sure = SURE_DECIMAL.matcher(head);
    if (delimiter.equals(",")) {
      decimalMark = Pattern.compile("\"(0|\\d{4,}),\\d+\"").matcher(head).find() ? ',' : '.';
    } else {
      decimalMark =
          sure.find() ? (sure.group(1) != null ? sure.group(1) : sure.group(2)).charAt(0) : 0;
    }
  }

  /// Returns a number as Java spells it, or null if it could be read two ways.
  ///
  /// @param whole whether the value cannot have a fraction, so that 1.234 must be a thousand and
  ///   more
  public @Nullable String plain(String text, boolean whole) {
    Matcher grouped = GROUPED.matcher(text);
    if (grouped.matches()) {
      char mark = grouped.group(1).charAt(0);
      boolean couldBeDecimal =
          (mark == '.' || mark == ',')
              && grouped.end(1) + 3 == text.length()
              && (!whole || text.endsWith("000"));
      if (couldBeDecimal && decimalMark == 0 && !whole) {
        return null;
      }
      if (!couldBeDecimal || mark != decimalMark) {
        return text.replace(grouped.group(1), "").replace(',', '.');
      }
    }
    return text.replace(',', '.');
  }
}
