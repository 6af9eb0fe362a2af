package dev.perfquet.formats.imports.gpu;

import dev.perfquet.formats.table.Cells;
import java.util.Arrays;

/// The fields of one thing on a [Timeline]: an operation, a host call, a region or a counter
/// reading. An importer fills one over and over. Each sort keeps only the fields that it needs,
/// which is why they are in this order.
final class Span {
  static final int TRACE = 0;
  static final int START = 1;
  static final int END = 2;
  static final int NAME = 3;
  static final int PID = 4;
  static final int TID = 5;
  static final int CORRELATION = 6;
  static final int HOST_FIELDS = 7;

  static final int DEVICE = 7;
  static final int STREAM = 8;
  static final int WAIT_FIELDS = 9;

  /// The name of an operation's kind, or of a reading's counter.
  static final int KIND = 9;

  /// An operation's bytes, or the bits of a reading's value.
  static final int AMOUNT = 10;

  static final int READING_FIELDS = 11;

  static final int GRID = 11;
  static final int BLOCK = 14;
  static final int FIELDS = 17;

  private Span() {}

  /// Returns a stand-in for the correlation id of an operation. It is negative, as no real one is.
  static long keyByTimes(long[] span) {
    return span[START] == Cells.NULL
        ? Cells.NULL
        : ~((span[START] * 0x9e3779b97f4a7c15L + span[END]) & (Long.MAX_VALUE >> 1));
  }

  /// Returns a span with every field null.
  static long[] blank() {
    return clear(new long[FIELDS]);
  }

  static long[] clear(long[] span) {
    Arrays.fill(span, Cells.NULL);
    return span;
  }
}
