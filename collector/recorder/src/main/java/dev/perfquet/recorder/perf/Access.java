package dev.perfquet.recorder.perf;

import dev.perfquet.recorder.events.Event;
import dev.perfquet.recorder.events.EventParser;
import dev.perfquet.recorder.linux.Advice;
import dev.perfquet.recorder.linux.Errno;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Syscall;
import org.jspecify.annotations.Nullable;

/// What this process may record, found by trying and not by reading version numbers.
///
/// @param obstacle why nothing can be recorded, with its fix, or null
/// @param kernel whether kernel mode may be recorded
/// @param pmu whether there are hardware counters
/// @param countsLost whether the kernel counts each event's lost records (Linux 6.0)
public record Access(
    @Nullable String obstacle, boolean kernel, boolean wholeCpus, boolean pmu, boolean countsLost) {
  public static Access probe(EventParser events) {
    int errno = Attr.dummy().probe(0, -1);
    if (errno != 0) {
      return new Access(obstacle(errno), false, false, false, false);
    }
    Event cycles = events.one("cycles:u");
    return new Access(
        null,
        Attr.dummy().set(Attr.EXCLUDE_KERNEL, false).probe(0, -1) == 0,
        Attr.dummy().probe(-1, Host.onlineCpus().nextSetBit(0)) == 0,
        cycles.encodings().stream()
            .anyMatch(encoding -> new Attr(cycles, encoding).probe(0, -1) == 0),
        Attr.dummy().recording(0, true).probe(0, -1) == 0);
  }

  private static String obstacle(int errno) {
    // The kernel refuses unknown flags before it looks at rights. Any other answer is a filter's.
    boolean reachesKernel = Syscall.PERF_EVENT_OPEN.call(0, 0, -1, -1, 1 << 30, 0) == -Errno.EINVAL;
    if (!reachesKernel && Host.seccompFiltered()) {
      return Advice.seccomp();
    }
    return switch (errno) {
      case Errno.EACCES, Errno.EPERM -> Advice.denied(Advice.Right.OWN_PROCESSES);
      case Errno.ENOSYS, Errno.ENODEV, Errno.ENOENT -> Advice.noPerfEvents();
      case Errno.EMFILE -> Advice.descriptors();
      default -> "perf_event_open failed: " + Errno.describe(errno);
    };
  }
}
