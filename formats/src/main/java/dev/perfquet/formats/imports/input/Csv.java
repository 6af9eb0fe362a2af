package dev.perfquet.formats.imports.input;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.table.Cells;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/// The current row of a CSV file. Columns go by their [CsvHeader] keys, and one that the file lacks
/// reads as blank.
public final class Csv {
  private static final Set<String> BLANKS =
      Set.of("None", "none", "NULL", "null", "N/A", "n/a", "#N/A", "NA", "NaN", "nan", "-");
  private static final long MOST_NS = 1L << 61;

  /// Spreadsheets keep 15 digits, and write zeros for the rest.
  private static final long SIXTEEN_DIGITS = 1_000_000_000_000_000L;

  private static final int TOO_MANY_FOR_CHANCE = 6;

  private final Input file;
  private final CsvHeader header;
  private final Numerals numerals;
  private final int width;
  private String[] cells = {};
  private long line;
  private int longTimes;
  private boolean lastDigitSeen;
  private boolean coarseTimes;
  private boolean anyRow;
  private long secondHeader;

  private Csv(Input file, CsvHeader header) throws IOException {
    this.file = file;
    this.header = header;
    numerals = new Numerals(file.head(), String.valueOf(header.delimiter()));
    width = Collections.max(header.places().values()) + 1;
  }

  /// Passes on each row below the header, but for blank ones, comments and repeats of the header.
  public static void read(
      Input file, CsvHeader header, Consumer<String> notices, Consumer<Csv> rows) {
    CSVFormat format =
        CSVFormat.DEFAULT
            .builder()
            .setDelimiter(header.delimiter())
            .setIgnoreSurroundingSpaces(true)
            .setIgnoreEmptyLines(false)
            .setTrim(true)
            .get();
    long ended = header.line() + 1L;
    try (Bounded bounded = new Bounded(file, file.text());
        BufferedReader text = new BufferedReader(bounded)) {
      for (int i = 0; i < ended; i++) {
        text.readLine();
      }
      Csv row = new Csv(file, header);
      CSVParser parser = format.parse(text);
      for (CSVRecord record : parser) {
        row.line = ended + 1;
        ended = header.line() + 1 + parser.getCurrentLineNumber();
        bounded.recordEnded(ended);
        if (row.take(record.values())) {
          rows.accept(row);
        }
      }
      if (row.secondHeader > 0) {
        notices.accept(
            file.shown()
                + ": the header comes again at line "
                + row.secondHeader
                + ", and all rows are read as one recording. If they are of several, import each from its own file");
      }
      if (row.coarseTimes) {
        notices.accept(
            file.shown()
                + ": its times are rounded to more than a nanosecond, so short operations are inexact. Export them in nanoseconds");
      } else if (row.longTimes >= TOO_MANY_FOR_CHANCE && !row.lastDigitSeen) {
        notices.accept(
            file.shown()
                + ": every time ends in 0, as when a spreadsheet keeps only 15 digits. The original file is more exact");
      }
    } catch (IOException e) {
      throw file.unreadable(e);
    } catch (UncheckedIOException e) {
      throw e.getCause() instanceof org.apache.commons.csv.CSVException
          ? file.bad(
              ended + 1,
              "a quote is not closed, or text follows it, so the file is damaged or cut short")
          : file.unreadable(Objects.requireNonNull(e.getCause()));
    }
  }

  private boolean take(String[] values) {
    cells = values;
    int filled = values.length;
    while (filled > 0 && values[filled - 1].isEmpty()) {
      filled--;
    }
    if (filled == 0 || values[0].startsWith("#")) {
      return false;
    }
    if (repeatsHeader()) {
      secondHeader = secondHeader == 0 && anyRow ? line : secondHeader;
      return false;
    }
    anyRow = true;
    if (values.length < width || filled > header.titles().size()) {
      throw bad(
          "it has "
              + values.length
              + (values.length == 1 ? " field" : " fields")
              + " where the header has "
              + width
              + ". The file is cut short, or holds more than one report");
    }
    return true;
  }

  private boolean repeatsHeader() {
    return cells.length >= width
        && !cells[0].isEmpty()
        && Character.isLetter(cells[0].charAt(0))
        && header.titles().get(width - 1).contains(cells[width - 1])
        && CsvHeader.key(cells[0]).equals(CsvHeader.key(header.titles().getFirst()));
  }

  public CsvHeader header() {
    return header;
  }

  /// Returns a cell as it is, or "".
  public String text(String column) {
    Integer place = header.places().get(column);
    return place == null ? "" : cells[place];
  }

  /// Returns a cell that no sound row leaves blank.
  public String name(String column) {
    if (text(column).isEmpty()) {
      throw bad(header.title(column) + " is blank, so this is not a row that the tool wrote");
    }
    return text(column).replace('\u00a0', ' ');
  }

  /// Returns a cell's number, or null if it is blank.
  public @Nullable BigDecimal number(String column, boolean whole) {
    String text = text(column);
    if (text.isEmpty() || BLANKS.contains(text)) {
      return null;
    }
    String plain = digits(text) ? text : numerals.plain(text, whole);
    if (plain == null) {
      throw bad(
          column,
          "could be a fraction or a number of thousands. Save the file without digit grouping, and with a decimal point and commas between fields");
    }
    BigDecimal number = Decimals.parse(plain);
    if (number == null) {
      throw bad(column, "is not a number");
    }
    return number;
  }

  private static boolean digits(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return true;
  }

  /// Returns a whole number that is not negative, or [Cells#NULL] for a blank.
  public long count(String column) {
    BigDecimal number = number(column, true);
    try {
      return number == null || number.signum() < 0 ? Cells.NULL : number.longValueExact();
    } catch (ArithmeticException e) {
      throw bad(column, "is not a whole number of at most 18 digits");
    }
  }

  /// Returns a time or length in nanoseconds, or [Cells#NULL] for a blank. The cell's unit is ten
  /// to the `shift` of them.
  public long timeNs(String column, int shift) {
    BigDecimal number = number(column, shift == 0);
    if (number == null) {
      return Cells.NULL;
    }
    BigDecimal nanos = number.scaleByPowerOfTen(shift);
    if (nanos.scale() < 0 && nanos.signum() != 0) {
      if (text(column).toLowerCase(Locale.ROOT).contains("e")) {
        throw bad(
            column,
            "was rounded, as a spreadsheet does, so the time is gone. Import the file as the tool wrote it");
      }
      coarseTimes |= number.scale() > 0 && text(column).endsWith("0");
    }
    if (nanos.abs().compareTo(BigDecimal.valueOf(MOST_NS)) >= 0) {
      throw bad(column, "is too large for a time");
    }
    long timeNs = nanos.setScale(0, java.math.RoundingMode.HALF_UP).longValue();
    if (timeNs >= SIXTEEN_DIGITS) {
      longTimes = Math.min(TOO_MANY_FOR_CHANCE, longTimes + 1);
      lastDigitSeen |= timeNs % 10 != 0;
    }
    return timeNs;
  }

  public BadInputException bad(String cause) {
    return file.bad(line, cause);
  }

  public BadInputException bad(String column, String fault) {
    return bad(header.title(column) + " " + Input.quote(text(column)) + " " + fault);
  }
}
