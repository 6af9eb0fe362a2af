package dev.perfquet.recorder.perf;

import dev.perfquet.formats.table.Counters;
import org.jspecify.annotations.Nullable;

/// One counter's share of an interval, and the judgement of what it is worth.
///
/// @param value the count scaled up to the whole of `enabledNs`, or null
record Tally(long raw, long enabledNs, long runningNs, @Nullable Double value, String status) {
  static final Tally NEVER_RAN = new Tally(0, 0, 0, null, Counters.NOT_COUNTED);

  /// A core type's time comes from a second read, so it can differ by this much with no
  /// multiplexing.
  private static final long READ_SKEW_NS = 500_000;

  static Tally of(long raw, long enabledNs, long runningNs) {
    if (raw < 0 || runningNs < 0) {
      return new Tally(raw, enabledNs, runningNs, null, Counters.IMPLAUSIBLE);
    }
    if (runningNs >= enabledNs) {
      return new Tally(raw, runningNs, runningNs, (double) raw, Counters.COUNTED);
    }
    if (runningNs == 0) {
      return new Tally(raw, enabledNs, 0, null, Counters.NOT_COUNTED);
    }
    return new Tally(
        raw,
        enabledNs,
        runningNs,
        Math.rint((double) raw * enabledNs / runningNs),
        Counters.ESTIMATED);
  }

  /// Judges a core type's counter against the time spent on that core type. The kernel's own
  /// enabled time runs on every core, and would make a thread that migrates look multiplexed.
  static Tally onCoreType(EventFd.Reading counter, long coreTypeNs, boolean everRan) {
    long dueNs = Math.min(coreTypeNs, counter.enabledNs());
    boolean whole = dueNs - counter.runningNs() <= (everRan ? READ_SKEW_NS : 0);
    return of(counter.count(), whole ? counter.runningNs() : dueNs, counter.runningNs());
  }

  /// Adds another thread's tally. If either has no value, the sum is scaled from what did run.
  Tally plus(Tally other) {
    if (status.equals(Counters.IMPLAUSIBLE) || other.status.equals(Counters.IMPLAUSIBLE)) {
      return new Tally(
          raw + other.raw,
          enabledNs + other.enabledNs,
          runningNs + other.runningNs,
          null,
          Counters.IMPLAUSIBLE);
    }
    Tally sum = of(raw + other.raw, enabledNs + other.enabledNs, runningNs + other.runningNs);
    if (value != null && other.value != null) {
      return new Tally(sum.raw, sum.enabledNs, sum.runningNs, value + other.value, sum.status);
    }
    return sum.status.equals(Counters.ESTIMATED) ? sum : sum.marked(Counters.NOT_COUNTED);
  }

  /// Corrects times that one CPU cannot have had. A count that would be scaled by them has no
  /// value.
  Tally within(long mostNs) {
    return enabledNs <= mostNs
        ? this
        : status.equals(Counters.COUNTED)
            ? new Tally(raw, mostNs, mostNs, value, status)
            : marked(Counters.IMPLAUSIBLE);
  }

  Tally marked(String reason) {
    return new Tally(raw, enabledNs, runningNs, null, reason);
  }
}
