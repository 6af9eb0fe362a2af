package dev.perfquet.recorder.perf;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.perfquet.formats.perf.PerfAbi;
import dev.perfquet.recorder.events.Event;
import dev.perfquet.recorder.linux.Struct;
import dev.perfquet.recorder.linux.Syscall;
import java.nio.ByteBuffer;

/// A `struct perf_event_attr`.
public final class Attr {
  public static final int BYTES = 136;

  public static final int DISABLED = 0;
  static final int INHERIT = 1;
  static final int PINNED = 2;
  static final int EXCLUSIVE = 3;
  static final int EXCLUDE_USER = 4;
  public static final int EXCLUDE_KERNEL = 5;
  static final int EXCLUDE_HV = 6;
  static final int EXCLUDE_IDLE = 7;
  static final int MMAP = 8;
  static final int COMM = 9;
  static final int FREQ = 10;
  static final int ENABLE_ON_EXEC = 12;
  static final int TASK = 13;
  static final int WATERMARK = 14;
  static final int SAMPLE_ID_ALL = 18;
  static final int EXCLUDE_HOST = 19;
  static final int EXCLUDE_GUEST = 20;
  static final int EXCLUDE_CALLCHAIN_KERNEL = 21;
  static final int MMAP2 = 23;
  static final int COMM_EXEC = 24;
  static final int USE_CLOCKID = 25;
  static final int CONTEXT_SWITCH = 26;
  public static final int REMOVE_ON_EXEC = 36;

  private static final int PRECISE_IP_SHIFT = 15;
  private static final int TYPE_AT = 0;
  private static final int SIZE_AT = 4;
  private static final int[] CONFIGS_AT = {8, 56, 64, 128};
  private static final int PERIOD_AT = 16;
  private static final int SAMPLE_TYPE_AT = 24;
  private static final int READ_FORMAT_AT = 32;
  private static final int FLAGS_AT = 40;
  private static final int WAKEUP_AT = 48;
  private static final int CLOCKID_AT = 92;
  private static final int CLOCK_MONOTONIC = 1;
  private static final int FLAG_PID_CGROUP = 4;
  private static final int FLAG_FD_CLOEXEC = 8;

  private final ByteBuffer bytes = ByteBuffer.allocate(BYTES).order(LITTLE_ENDIAN);

  /// Describes a counting event that reports its enabled and running times.
  public Attr(Event event, Event.Encoding encoding) {
    bytes
        .putInt(TYPE_AT, encoding.type())
        .putInt(SIZE_AT, BYTES)
        .putLong(READ_FORMAT_AT, PerfAbi.FORMAT_ENABLED | PerfAbi.FORMAT_RUNNING);
    for (int i = 0; i < CONFIGS_AT.length; i++) {
      bytes.putLong(CONFIGS_AT[i], encoding.config(i));
    }
    if (event.modesGiven()) {
      set(EXCLUDE_USER, !event.has('u'))
          .set(EXCLUDE_KERNEL, !event.has('k'))
          .set(EXCLUDE_HV, !event.has('h'));
      // Newer kernels refuse an ordinary user's call chains without this.
      set(EXCLUDE_CALLCHAIN_KERNEL, !event.has('k'));
    }
    set(PINNED, event.has('D')).set(EXCLUSIVE, event.has('e')).set(EXCLUDE_IDLE, event.has('I'));
    set(EXCLUDE_HOST, event.has('G') && !event.has('H'))
        .set(EXCLUDE_GUEST, event.has('H') && !event.has('G'));
  }

  public static Attr dummy() {
    return new Attr(Event.DUMMY, Event.DUMMY.encodings().getFirst());
  }

  public Attr set(int flag, boolean on) {
    bytes.putLong(FLAGS_AT, (bytes.getLong(FLAGS_AT) & ~(1L << flag)) | (on ? 1L << flag : 0));
    return this;
  }

  Attr set(int flag) {
    return set(flag, true);
  }

  /// Makes the event write records of `sampleType`, timed on CLOCK_MONOTONIC.
  Attr recording(long sampleType, boolean countLost) {
    bytes.putLong(SAMPLE_TYPE_AT, sampleType).putInt(CLOCKID_AT, CLOCK_MONOTONIC);
    bytes.putLong(
        READ_FORMAT_AT, bytes.getLong(READ_FORMAT_AT) | (countLost ? PerfAbi.FORMAT_LOST : 0));
    return set(SAMPLE_ID_ALL).set(USE_CLOCKID);
  }

  public Attr sampling(Event.Rate rate, long precision) {
    bytes
        .putLong(PERIOD_AT, rate.value())
        .putLong(FLAGS_AT, bytes.getLong(FLAGS_AT) | precision << PRECISE_IP_SHIFT);
    return set(FREQ, rate.frequency());
  }

  Attr wakeAfter(int ringBytes) {
    bytes.putInt(WAKEUP_AT, ringBytes);
    return set(WATERMARK);
  }

  public long flags() {
    return bytes.getLong(FLAGS_AT);
  }

  /// Calls perf_event_open, and returns the descriptor or minus errno.
  long open(int pid, int cpu, int leaderFd, boolean cgroup) {
    try (Struct attr = new Struct(BYTES)) {
      attr.bytes.put(0, bytes.array());
      return Syscall.PERF_EVENT_OPEN.call(
          attr.address, pid, cpu, leaderFd, FLAG_FD_CLOEXEC | (cgroup ? FLAG_PID_CGROUP : 0), 0);
    }
  }

  /// Opens and closes the event, and returns errno or 0.
  public int probe(int pid, int cpu) {
    long fd = set(DISABLED).open(pid, cpu, -1, false);
    if (fd >= 0) {
      Syscall.close(fd);
    }
    return (int) Math.max(0, -fd);
  }
}
