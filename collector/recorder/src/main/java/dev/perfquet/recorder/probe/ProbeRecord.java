package dev.perfquet.recorder.probe;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.table.Dictionary;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/// A view of one record that has been copied out of a ring. Every read stays inside it.
final class ProbeRecord {
  /// Something that a sound probe cannot have written.
  static final class Corrupt extends RuntimeException {
    private static final long serialVersionUID = 1;

    Corrupt(String what) {
      super(what, null, false, false);
    }
  }

  private static final int MOST_NAMES = 1 << 16;

  private Dictionary texts = new Dictionary();
  private final List<Name> names = new ArrayList<>();
  private byte[] text = new byte[256];
  private ByteBuffer bytes = ByteBuffer.allocate(0);
  private int at;
  private int size;
  private long startNs;
  private long latestNs;

  /// Sets the run's start, and a time that no record can be later than, both on the monotonic
  /// clock.
  void between(long runStartNs, long nowNs) {
    startNs = runStartNs;
    latestNs = nowNs;
  }

  /// Moves to the record at `position`, which must end by `limit`.
  void wrap(ByteBuffer records, int position, int limit) {
    bytes = records;
    at = position;
    size = records.getChar(position + Protocol.SIZE_AT);
    if (size == 0 || size % 8 != 0 || size > limit - position) {
      throw new Corrupt("a record's size is wrong");
    }
  }

  int type() {
    return bytes.getChar(at);
  }

  int size() {
    return size;
  }

  int tid() {
    return i32(Protocol.TID_AT);
  }

  long timeNs() {
    return time(Protocol.TIME_AT);
  }

  /// Returns a field of the host's clock, as a time in the run.
  long time(int offset) {
    long clockNs = i64(offset);
    if (clockNs < startNs || clockNs > latestNs) {
      throw new Corrupt("a time lies outside the run");
    }
    return clockNs - startNs;
  }

  long runStartNs() {
    return startNs;
  }

  long i64(int offset) {
    return bytes.getLong(place(offset, 8));
  }

  int i32(int offset) {
    return bytes.getInt(place(offset, 4));
  }

  long u32(int offset) {
    return Integer.toUnsignedLong(i32(offset));
  }

  int u8(int offset) {
    return bytes.get(place(offset, 1)) & 0xff;
  }

  /// Returns a field that must be one of `count` constants.
  int choice(int offset, int count) {
    if (u8(offset) >= count) {
      throw new Corrupt("a field has no known value");
    }
    return u8(offset);
  }

  /// Returns the zero-ended text at an offset. One that was seen lately costs no allocation.
  Name name(int offset) {
    int rest = size - offset;
    if (text.length < rest) {
      text = new byte[rest];
    }
    bytes.get(place(offset, 1), text, 0, rest);
    int length = 0;
    while (length < rest && text[length] != 0) {
      length++;
    }
    if (names.size() == MOST_NAMES) {
      names.clear();
      texts = new Dictionary();
    }
    int code = texts.code(text, 0, length);
    if (code == names.size()) {
      names.add(Name.of(texts.text(code)));
    }
    return names.get(code);
  }

  void copyTo(ByteBuffer target, int length) {
    target
        .put(target.position(), bytes, place(0, length), length)
        .position(target.position() + length);
  }

  private int place(int offset, int length) {
    if (offset + length > size) {
      throw new Corrupt("a record is too short");
    }
    return at + offset;
  }
}
