package dev.perfquet.formats.imports.perf;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.perf.PerfAbi;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/// What a perf.data file says of its events and host. A file has it in sections, and a pipe in
/// records. The command line is never read.
final class Description {
  private static final int TRACING_DATA = 1;
  private static final int BUILD_ID = 2;
  private static final int HOSTNAME = 3;
  private static final int OSRELEASE = 4;
  private static final int ARCH = 6;
  private static final int NRCPUS = 7;
  private static final int CPUDESC = 8;
  private static final int EVENT_DESC = 12;
  private static final int DIR_FORMAT = 24;
  private static final int CLOCK_DATA = 29;

  /// The features that [#feature] reads.
  static final Set<Integer> USED =
      Set.of(
          TRACING_DATA,
          BUILD_ID,
          HOSTNAME,
          OSRELEASE,
          ARCH,
          NRCPUS,
          CPUDESC,
          EVENT_DESC,
          DIR_FORMAT,
          CLOCK_DATA);

  private static final int RECORD_ATTR = 64;
  private static final int RECORD_BUILD_ID = 67;
  private static final int RECORD_THREAD_MAP = 73;
  private static final int RECORD_STAT_CONFIG = 75;
  private static final int RECORD_EVENT_UPDATE = 78;
  private static final int RECORD_FEATURE = 80;
  private static final int UPDATE_NAME = 2;
  private static final int MISC_BUILD_ID_SIZE = 0x8000;
  private static final int CLOCK_MONOTONIC = 1;
  private static final int MOST_EVENTS = 10_000;
  private static final int MOST_IDS = 2_000_000;
  private static final int MOST_BINARIES = 200_000;

  private static final Pattern TRACEPOINT =
      Pattern.compile(
          "name: (\\w{1,200})\nID: (\\d{1,9})\nformat:\n[\\t\\n -~]{0,20000}?\nprint fmt");

  final List<EventAttr> events = new ArrayList<>();
  final Map<String, String> buildIds = new HashMap<>();

  /// Each tracepoint's `format` file, by its id.
  final Map<Long, String> tracepoints = new HashMap<>();

  final Row info = new Row(Runs.TABLE);

  /// What to add to a record's time to get the date, or [Cells#NULL].
  long toUnixNs = Cells.NULL;

  boolean monotonic;

  /// The first thread that was recorded, -1 for whole CPUs, or [Cells#NULL] from an old perf.
  long target = Cells.NULL;

  private final Input file;
  private long ids;

  Description(Input file) {
    this.file = file;
  }

  /// Returns the next `length` bytes, and moves past them.
  static ByteBuffer take(ByteBuffer from, int length) {
    ByteBuffer part = from.slice(from.position(), length).order(LITTLE_ENDIAN);
    from.position(from.position() + length);
    return part;
  }

  /// Returns the text up to a zero, or to the end.
  static String text(ByteBuffer bytes) {
    String padded = UTF_8.decode(bytes).toString();
    return padded.indexOf(0) < 0 ? padded : padded.substring(0, padded.indexOf(0));
  }

  private static String sizedText(ByteBuffer from) {
    return text(take(from, from.getInt()));
  }

  void addEvent(ByteBuffer attr, ByteBuffer eventIds) {
    ids += eventIds.remaining() / Long.BYTES;
    if (events.size() == MOST_EVENTS || ids > MOST_IDS) {
      throw file.bad(
          "it has more than the limit of 10,000 events, or of 2 million on all CPUs and threads together");
    }
    events.add(new EventAttr(attr));
    while (eventIds.remaining() >= Long.BYTES) {
      events.getLast().ids.addLong(eventIds.getLong());
    }
  }

  /// Takes in one of the records that perf itself writes, from its header on.
  void record(ByteBuffer record) {
    int type = PerfAbi.type(record, 0);
    record.position(PerfAbi.HEADER_BYTES);
    switch (type) {
      case RECORD_ATTR ->
          addEvent(
              take(
                  record,
                  Math.max(EventAttr.FIRST_VERSION_BYTES, record.getInt(PerfAbi.HEADER_BYTES + 4))),
              record);
      case RECORD_BUILD_ID -> buildId(record);
      case RECORD_THREAD_MAP -> target = record.getLong() == 0 ? -1 : (int) record.getLong();
      case RECORD_STAT_CONFIG ->
          throw file.bad(
              "it is from `perf stat record`. Convert it with `perf stat -x, report -i FILE 2> stat.csv`, or run `perf stat -x, -o FILE`");
      case RECORD_EVENT_UPDATE -> {
        if (record.getLong() == UPDATE_NAME) {
          long id = record.getLong();
          events.stream()
              .filter(event -> event.ids.containsLong(id))
              .findFirst()
              .ifPresent(event -> event.given = text(record));
        }
      }
      case RECORD_FEATURE -> feature((int) record.getLong(), record);
      default -> {}
    }
  }

  void feature(int feature, ByteBuffer data) {
    if (!data.hasRemaining()) {
      return;
    }
    switch (feature) {
      case TRACING_DATA -> tracingData(data);
      case BUILD_ID -> {
        while (data.hasRemaining()) {
          buildId(take(data, PerfAbi.size(data, data.position())));
        }
      }
      case HOSTNAME -> info.set(Runs.HOST, sizedText(data));
      case OSRELEASE -> info.set(Runs.KERNEL, sizedText(data));
      case ARCH -> info.set(Runs.ARCH, sizedText(data));
      case CPUDESC -> info.set(Runs.CPU_MODEL, sizedText(data));
      // Versions disagree on whether the online or the possible CPUs come first.
      case NRCPUS -> info.set(Runs.CPUS, Math.min(data.getInt(), data.getInt(data.position())));
      case EVENT_DESC -> eventNames(data);
      case DIR_FORMAT ->
          throw file.bad(
              "it is from `perf record --threads`, which spreads the samples over a folder. Record without --threads");
      case CLOCK_DATA -> {
        monotonic = take(data, 8).getInt(4) == CLOCK_MONOTONIC;
        toUnixNs = data.getLong() - data.getLong(data.position());
      }
      default -> {}
    }
  }

  /// Of the tracing data, only the formats matter, and they are plain text.
  void tracingData(ByteBuffer data) {
    TRACEPOINT
        .matcher(ISO_8859_1.decode(data))
        .results()
        .forEach(format -> tracepoints.put(Long.valueOf(format.group(2)), format.group()));
  }

  private void buildId(ByteBuffer record) {
    int length =
        (PerfAbi.misc(record, 0) & MISC_BUILD_ID_SIZE) != 0
            ? Math.clamp(record.get(32), 0, 20)
            : 20;
    byte[] id = new byte[length];
    record.get(12, id);
    if (length > 1 && buildIds.size() < MOST_BINARIES) {
      // A path that had two builds, as in two containers, says nothing of either.
      buildIds.merge(
          text(record.position(36)),
          HexFormat.of().formatHex(id),
          (first, second) -> first.equals(second) ? first : "");
    }
  }

  private void eventNames(ByteBuffer data) {
    int count = data.getInt();
    int attrBytes = data.getInt();
    for (int i = 0; i < count && count == events.size(); i++) {
      take(data, attrBytes);
      int idCount = data.getInt();
      events.get(i).given = sizedText(data);
      take(data, idCount * Long.BYTES);
    }
  }

  /// Returns the tracepoint's own name, such as `sched_switch`, or "".
  String tracepointName(EventAttr event) {
    String format = event.tracepoint() ? tracepoints.get(event.config) : null;
    return format == null ? "" : format.substring("name: ".length(), format.indexOf('\n'));
  }

  boolean any(int flag) {
    return events.stream().anyMatch(event -> event.has(flag));
  }

  boolean wholeCpus() {
    return target == Cells.NULL ? !any(EventAttr.ENABLE_ON_EXEC) : target == -1;
  }
}
