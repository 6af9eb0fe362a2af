package dev.perfquet.formats.perf;

import static dev.perfquet.formats.perf.PerfAbi.FORMAT_ENABLED;
import static dev.perfquet.formats.perf.PerfAbi.FORMAT_GROUP;
import static dev.perfquet.formats.perf.PerfAbi.FORMAT_ID;
import static dev.perfquet.formats.perf.PerfAbi.FORMAT_LOST;
import static dev.perfquet.formats.perf.PerfAbi.FORMAT_RUNNING;
import static dev.perfquet.formats.perf.PerfAbi.HEADER_BYTES;
import static dev.perfquet.formats.perf.PerfAbi.RECORD_SAMPLE;
import static dev.perfquet.formats.perf.PerfAbi.SAMPLE_CALLCHAIN;
import static dev.perfquet.formats.perf.PerfAbi.SAMPLE_READ;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.table.Cells;
import java.util.Arrays;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;
import org.apache.arrow.memory.util.MemoryUtil;
import org.jspecify.annotations.Nullable;

/// A view of one record, which is moved from record to record so that decoding allocates nothing.
///
/// Every read stays inside the record. One that would not throws [Malformed].
public final class PerfRecord {
  /// A record that is too short for its fields.
  public static final class Malformed extends RuntimeException {
    private static final long serialVersionUID = 1;

    Malformed(int type) {
      super("a record of type " + type + " is too short for its fields");
    }
  }

  private final Long2ObjectHashMap<EventFormat> byId;
  private final EventFormat first;
  private byte[] bytes = {};
  private int at;
  private int size;
  private int type;
  private int misc;
  private EventFormat event;
  private long lastId;
  private EventFormat lastNamed;

  /// Of the fields that every kind of record can have.
  private int tidAt;

  private int timeAt;
  private int cpuAt;

  /// Records that name no known event are taken to be of `first`.
  public PerfRecord(EventFormat first, Long2ObjectHashMap<EventFormat> byId) {
    this.first = first;
    this.byId = byId;
    this.event = first;
    this.lastNamed = first;
  }

  /// Moves to the record at `position` of an array that holds all of it.
  public PerfRecord wrap(byte[] records, int position) {
    // Reads are unchecked, and three times as fast as a ByteBuffer's, once the record is known to
    // lie in the array.
    Objects.checkFromIndexSize(position, HEADER_BYTES, records.length);
    long header = MemoryUtil.getLong(records, position);
    Objects.checkFromIndexSize(position, (int) (header >>> 48), records.length);
    bytes = records;
    at = position;
    type = (int) header;
    misc = (char) (header >>> 32);
    size = (int) (header >>> 48);
    int idAt = type == RECORD_SAMPLE ? first.sample.id() : fromEnd(first.trailer.id());
    event = idAt < 0 ? first : named(u64(idAt));
    if (type == RECORD_SAMPLE) {
      tidAt = event.sample.tid();
      timeAt = event.sample.time();
      cpuAt = event.sample.cpu();
    } else {
      tidAt = fromEnd(event.trailer.tid());
      timeAt = fromEnd(event.trailer.time());
      cpuAt = fromEnd(event.trailer.cpu());
    }
    return this;
  }

  private EventFormat named(long id) {
    if (id != lastId || id == 0) {
      lastId = id;
      lastNamed = Objects.requireNonNullElse(byId.get(id), first);
    }
    return lastNamed;
  }

  public int type() {
    return type;
  }

  public int size() {
    return size;
  }

  int misc() {
    return misc;
  }

  EventFormat event() {
    return event;
  }

  private int fromEnd(int place) {
    if (place > size - HEADER_BYTES) {
      throw new Malformed(type);
    }
    return place < 0 ? -1 : size - place;
  }

  /// Returns the time on the event's clock, or [Cells#NULL].
  public long time() {
    return timeAt < 0 ? Cells.NULL : u64(timeAt);
  }

  /// Returns the process that was running, or -1.
  int pid() {
    return tidAt < 0 ? -1 : u32(tidAt);
  }

  int tid() {
    return tidAt < 0 ? -1 : u32(tidAt + 4);
  }

  /// Returns the CPU, or -1.
  int cpu() {
    return cpuAt < 0 ? -1 : u32(cpuAt);
  }

  long ip() {
    return event.ipAt < 0 ? 0 : u64(event.ipAt);
  }

  long period() {
    return event.periodAt < 0 ? event.period : u64(event.periodAt);
  }

  /// Returns the place of a sample's call chain: its length, then that many addresses. -1 if it has
  /// none.
  int chainAt() {
    return (event.sampleType & SAMPLE_CALLCHAIN) == 0 ? -1 : afterCounts();
  }

  /// Returns the place of a sample's raw data, past its length.
  int rawAt() {
    int chain = chainAt();
    return (chain < 0 ? afterCounts() : chain + 8 + 8 * count(chain)) + 4;
  }

  /// Returns how many events a sample has counts for, if it is of a group whose leader samples for
  /// all. Otherwise 0.
  int members() {
    boolean group = (event.readFormat & (FORMAT_GROUP | FORMAT_ID)) == (FORMAT_GROUP | FORMAT_ID);
    return group && (event.sampleType & SAMPLE_READ) != 0 ? count(event.variableAt) : 0;
  }

  /// Returns the place of a member's count, which its id follows.
  int memberAt(int member) {
    return event.variableAt + 8 * (1 + timeFields() + member * fieldsPerCount());
  }

  @Nullable EventFormat eventOf(long id) {
    return byId.get(id);
  }

  private int timeFields() {
    return Long.bitCount(event.readFormat & (FORMAT_ENABLED | FORMAT_RUNNING));
  }

  private int fieldsPerCount() {
    return 1 + Long.bitCount(event.readFormat & (FORMAT_ID | FORMAT_LOST));
  }

  /// Returns the number of entries of eight bytes that follow the count at `place`.
  int count(int place) {
    long count = u64(place);
    if (count < 0 || count > (size - place) / 8) {
      throw new Malformed(type);
    }
    return (int) count;
  }

  private int afterCounts() {
    if ((event.sampleType & SAMPLE_READ) == 0) {
      return event.variableAt;
    }
    return (event.readFormat & FORMAT_GROUP) == 0
        ? event.variableAt + 8 * (timeFields() + fieldsPerCount())
        : memberAt(count(event.variableAt));
  }

  long u64(int place) {
    return MemoryUtil.getLong(bytes, at + within(place, 8));
  }

  int u32(int place) {
    return MemoryUtil.getInt(bytes, at + within(place, 4));
  }

  int u8(int place) {
    return bytes[at + within(place, 1)] & 0xff;
  }

  /// Returns the string that starts at `place` and ends with a zero or at the trailer.
  String string(int place) {
    int end = within(place, 0);
    while (end < size - event.trailerBytes && bytes[at + end] != 0) {
      end++;
    }
    return new String(copy(place, end - place), UTF_8);
  }

  byte[] copy(int place, int length) {
    return Arrays.copyOfRange(bytes, at + within(place, length), at + place + length);
  }

  private int within(int place, int length) {
    if (place < 0 || place > size - length) {
      throw new Malformed(type);
    }
    return place;
  }
}
