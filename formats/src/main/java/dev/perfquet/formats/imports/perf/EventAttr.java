package dev.perfquet.formats.imports.perf;

import dev.perfquet.formats.perf.EventFormat;
import dev.perfquet.formats.table.Cells;
import java.nio.ByteBuffer;
import java.util.List;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/// A `perf_event_attr` from a file, of any version, and the ids that its records carry.
final class EventAttr {
  static final int FIRST_VERSION_BYTES = 64;

  static final int EXCLUDE_KERNEL = 5;
  static final int ENABLE_ON_EXEC = 12;
  static final int EXCLUDE_CALLCHAIN_USER = 22;
  static final int CONTEXT_SWITCH = 26;
  static final int WRITE_BACKWARD = 27;
  private static final int EXCLUDE_USER = 4;
  private static final int EXCLUDE_HV = 6;
  private static final int FREQ = 10;
  private static final int PRECISE_IP = 15;
  private static final int SAMPLE_ID_ALL = 18;
  private static final int EXCLUDE_HOST = 19;
  private static final int EXCLUDE_GUEST = 20;

  private static final int HARDWARE = 0;
  private static final int SOFTWARE = 1;
  private static final int TRACEPOINT = 2;
  private static final int DUMMY = 9;
  private static final int MAX_STACK_AT = 108;
  private static final int USUAL_MAX_STACK = 127;

  private static final List<String> HARDWARE_NAMES =
      List.of(
          "cycles",
          "instructions",
          "cache-references",
          "cache-misses",
          "branches",
          "branch-misses",
          "bus-cycles",
          "stalled-cycles-frontend",
          "stalled-cycles-backend",
          "ref-cycles");
  private static final List<String> SOFTWARE_NAMES =
      List.of(
          "cpu-clock",
          "task-clock",
          "page-faults",
          "context-switches",
          "cpu-migrations",
          "minor-faults",
          "major-faults",
          "alignment-faults",
          "emulation-faults",
          "dummy");

  final long config;
  final long sampleType;
  final LongArrayList ids = new LongArrayList();

  /// As the file names it, if it does.
  @Nullable String given;

  private final int type;
  private final long period;
  private final long readFormat;
  private final long flags;
  private final int maxStack;

  EventAttr(ByteBuffer attr) {
    type = attr.getInt(0);
    config = attr.getLong(8);
    period = attr.getLong(16);
    sampleType = attr.getLong(24);
    readFormat = attr.getLong(32);
    flags = attr.getLong(40);
    maxStack =
        attr.limit() >= MAX_STACK_AT + 2 && attr.getChar(MAX_STACK_AT) != 0
            ? attr.getChar(MAX_STACK_AT)
            : USUAL_MAX_STACK;
  }

  boolean has(int flag) {
    return (flags >>> flag & 1) != 0;
  }

  boolean tracepoint() {
    return type == TRACEPOINT;
  }

  /// Returns whether it is there only for the records that describe processes.
  boolean dummy() {
    return type == SOFTWARE && config == DUMMY;
  }

  EventFormat format(String name) {
    return new EventFormat(
        name,
        sampleType,
        readFormat,
        has(SAMPLE_ID_ALL),
        has(FREQ) ? Cells.NULL : period,
        maxStack);
  }

  /// Returns the name that perf would show.
  String name() {
    if (given != null && !given.isEmpty()) {
      return given;
    }
    List<String> names =
        type == HARDWARE ? HARDWARE_NAMES : type == SOFTWARE ? SOFTWARE_NAMES : List.of();
    // On a hybrid CPU the high half says which core type.
    int index = (int) config;
    if (index < 0 || index >= names.size()) {
      return (tracepoint()
          ? "tracepoint-" + config
          : "type" + type + "/config=0x" + Long.toHexString(config) + "/");
    }
    boolean someModes = has(EXCLUDE_KERNEL) || has(EXCLUDE_USER) || has(EXCLUDE_HV);
    String modifiers =
        (someModes
                ? unless(EXCLUDE_KERNEL, "k") + unless(EXCLUDE_USER, "u") + unless(EXCLUDE_HV, "h")
                : "")
            + "p".repeat((int) (flags >>> PRECISE_IP & 3));
    if (has(EXCLUDE_HOST) || has(EXCLUDE_GUEST) == !modifiers.isEmpty()) {
      modifiers += unless(EXCLUDE_HOST, "H") + unless(EXCLUDE_GUEST, "G");
    }
    return names.get(index) + (modifiers.isEmpty() ? "" : ":" + modifiers);
  }

  private String unless(int flag, String letter) {
    return has(flag) ? "" : letter;
  }
}
