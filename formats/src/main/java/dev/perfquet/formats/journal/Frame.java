package dev.perfquet.formats.journal;

import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Type;
import java.util.zip.CRC32C;

/// The layout of a journal: a series of frames, each of which is wholly there or ignored.
///
/// A frame is a header and then entries. An entry is a label and one Arrow IPC record batch. The
/// header has its own checksum, so that a damaged length is not mistaken for a write cut short.
final class Frame {
  static final int LENGTH = 0;
  static final int BODY_CRC = 4;
  static final int TIME_NS = 8;
  static final int HEADER_CRC = 20;
  static final int HEADER_BYTES = 24;
  static final int LABEL_BYTES = 32;

  /// Labels the strings that this frame adds to the segment's dictionary.
  static final String NAMES = "#names";

  /// Before a table's name, labels its open rows. Each such entry replaces the one before.
  static final String OPEN = "?";

  private Frame() {}

  /// Returns whether a column's cells take eight bytes and not four.
  static boolean wide(Column column) {
    return column.type() == Type.LONG
        || column.type() == Type.DOUBLE
        || column.type() == Type.TIMESTAMP;
  }

  static int crc(byte[] bytes, int from, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, from, length);
    return (int) crc.getValue();
  }
}
