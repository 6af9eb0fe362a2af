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
import java.nio.ByteBuffer;
import org.agrona.collections.Long2ObjectHashMap;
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
  private ByteBuffer bytes = ByteBuffer.allocate(0);
  private int at;
  private int size;
  private int type;
  private EventFormat event;

  /// Records that name no known event are taken to be of `first`.
  public PerfRecord(EventFormat first, Long2ObjectHashMap<EventFormat> byId) {
    this.first = first;
    this.byId = byId;
    this.event = first;
  }

  /// Moves to the record at `position` of a little-endian buffer that holds all of it.
  public PerfRecord wrap(ByteBuffer records, int position) {
    bytes = records;
    at = position;
    size = PerfAbi.size(records, position);
    type = PerfAbi.type(records, position);
    int idAt = type == RECORD_SAMPLE ? first.sample.id() : fromEnd(first.trailer.id());
    EventFormat named = idAt < 0 ? null : byId.get(u64(idAt));
    event = named == null ? first : named;
    return this;
  }

  public int type() {
    return type;
  }

  public int size() {
    return size;
  }

  int misc() {
    return PerfAbi.misc(bytes, at);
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
    int place = type == RECORD_SAMPLE ? event.sample.time() : fromEnd(event.trailer.time());
    return place < 0 ? Cells.NULL : u64(place);
  }

  /// Returns the process that was running, or -1.
  int pid() {
    return task(0);
  }

  int tid() {
    return task(4);
  }

  private int task(int offset) {
    int place = type == RECORD_SAMPLE ? event.sample.tid() : fromEnd(event.trailer.tid());
    return place < 0 ? -1 : u32(place + offset);
  }

  /// Returns the CPU, or -1.
  int cpu() {
    int place = type == RECORD_SAMPLE ? event.sample.cpu() : fromEnd(event.trailer.cpu());
    return place < 0 ? -1 : u32(place);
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
    return bytes.getLong(at + within(place, 8));
  }

  int u32(int place) {
    return bytes.getInt(at + within(place, 4));
  }

  int u8(int place) {
    return bytes.get(at + within(place, 1)) & 0xff;
  }

  /// Returns the string that starts at `place` and ends with a zero or at the trailer.
  String string(int place) {
    int end = within(place, 0);
    while (end < size - event.trailerBytes && bytes.get(at + end) != 0) {
      end++;
    }
    return new String(copy(place, end - place), UTF_8);
  }

  byte[] copy(int place, int length) {
    byte[] copy = new byte[length];
    bytes.get(at + within(place, length), copy);
    return copy;
  }

  private int within(int place, int length) {
    if (place < 0 || place + length > size) {
      throw new Malformed(type);
    }
    return place;
  }
}
