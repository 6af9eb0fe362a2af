package dev.perfquet.recorder.perf;

import dev.perfquet.recorder.linux.Struct;
import dev.perfquet.recorder.linux.Syscall;
import org.jspecify.annotations.Nullable;

/// An open perf event.
record EventFd(int fd) {
  private static final int IOC_ENABLE = 0x2400;
  private static final int IOC_DISABLE = 0x2401;
  private static final int IOC_SET_OUTPUT = 0x2405;
  private static final long IOC_ID = 0x80082407L;

  /// Totals since the event was opened, over its task and all that inherited it.
  record Reading(long count, long enabledNs, long runningNs, long lost) {
    static final Reading ZERO = new Reading(0, 0, 0, 0);

    Reading minus(Reading earlier) {
      return new Reading(
          count - earlier.count,
          enabledNs - earlier.enabledNs,
          runningNs - earlier.runningNs,
          lost - earlier.lost);
    }
  }

  void enable(boolean on) {
    Syscall.IOCTL.call(fd, on ? IOC_ENABLE : IOC_DISABLE, 0);
  }

  void writeTo(EventFd ringOwner) {
    Syscall.require(
        Syscall.IOCTL.call(fd, IOC_SET_OUTPUT, ringOwner.fd), "cannot share a ring between events");
  }

  long id() {
    try (Struct id = new Struct(8)) {
      Syscall.require(Syscall.IOCTL.call(fd, IOC_ID, id.address), "cannot identify an event");
      return id.bytes.getLong(0);
    }
  }

  /// Returns null for a pinned event that could not get a counter.
  @Nullable Reading read() {
    try (Struct values = new Struct(32)) {
      if (Syscall.READ.call(fd, values.address, 32) <= 0) {
        return null;
      }
      return new Reading(
          values.bytes.getLong(0),
          values.bytes.getLong(8),
          values.bytes.getLong(16),
          values.bytes.getLong(24));
    }
  }
}
