package dev.perfquet.formats.imports.stat;

import dev.perfquet.formats.imports.input.Decimals;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Counters;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// One line of `perf stat`.
///
/// @param timeNs the interval's end, or [Cells#NULL] for the whole run
/// @param place the CPU, socket or thread as perf names it, or ""
/// @param value already scaled up by perf; null if `status` says that there is none
/// @param percent how much of its enabled time the counter ran, to two decimals
record Count(
    long timeNs,
    String place,
    String cgroup,
    String event,
    String unit,
    @Nullable BigDecimal value,
    String status,
    long runningNs,
    double percent) {
  private static final Pattern CORE_TYPE =
      Pattern.compile(
          "(cpu_(?:core|atom|lowpower)|armv[89]_(?:cortex|neoverse|pmuv3_)\\w+|apple_\\w+_pmu)/(.+)/([a-zA-Z]*)");
  private static final Pattern SOFTWARE =
      Pattern.compile(
          "(cpu-clock|task-clock|page-faults|faults|context-switches|cs|cpu-migrations|migrations|(minor|major|alignment|emulation)-faults|cgroup-switches|dummy|(duration|user|system)_time)(:\\w+)?");
  private static final Pattern DERIVED = Pattern.compile("(duration|user|system)_time(:\\w+)?");
  private static final Pattern TRACEPOINT =
      Pattern.compile("\\w+:(?![ukhIGHpPSDWebR]+$)\\w+(:\\w+)?");

  /// Makes a count from the text of its fields, or returns null if a number is none.
  static @Nullable Count of(
      long timeNs,
      String place,
      String cgroup,
      String event,
      String unit,
      String value,
      String runningNs,
      String percent) {
    BigDecimal number = Decimals.parse(value);
    long running = Decimals.scaled(runningNs, 0);
    long hundredths = Decimals.scaled(percent, 2);
    if ((number == null
            ? !value.startsWith("<not")
            : number.signum() < 0 || !Double.isFinite(number.doubleValue() * 1e6))
        || running < 0
        || hundredths < 0
        || event.isEmpty()) {
      return null;
    }
    String status =
        number == null
            ? (value.contains("supported") ? Counters.NOT_SUPPORTED : Counters.NOT_COUNTED)
            : hundredths < 10_000 ? Counters.ESTIMATED : Counters.COUNTED;
    // Clocks are in nanoseconds, as the recorder has them.
    boolean clock = unit.equalsIgnoreCase("msec");
    return new Count(
        timeNs,
        place,
        cgroup,
        event,
        clock ? "ns" : unit,
        clock && number != null ? number.movePointRight(6) : number,
        status,
        running,
        hundredths / 100.0);
  }

  /// Returns the PMU of a hybrid CPU's core type that counted it, or null.
  @Nullable String coreType() {
    Matcher typed = CORE_TYPE.matcher(event);
    return typed.matches() ? typed.group(1) : null;
  }

  /// Returns the event's name, which is the same on every core type.
  String name() {
    Matcher typed = CORE_TYPE.matcher(event);
    return !typed.matches() || typed.group(2).contains("=")
        ? event
        : typed.group(2) + (typed.group(3).isEmpty() ? "" : ":" + typed.group(3));
  }

  String pmu() {
    return event.indexOf('/') > 0
        ? event.substring(0, event.indexOf('/'))
        : SOFTWARE.matcher(event).matches()
            ? "software"
            : TRACEPOINT.matcher(event).matches() ? "tracepoint" : "cpu";
  }

  /// Returns whether perf read it as never enabled: it prints 100% where both times are equal.
  boolean neverEnabled() {
    return status.equals(Counters.NOT_COUNTED) && runningNs == 0 && percent >= 100;
  }

  /// Returns whether perf works it out itself, with no counter.
  boolean derived() {
    return DERIVED.matcher(event).matches();
  }

  /// A pinned event that loses its counter also reads as never enabled.
  boolean pinned() {
    return event.matches(".*[:/][a-zA-Z]*D[a-zA-Z]*");
  }

  Count asZero() {
    return new Count(timeNs, place, cgroup, event, unit, BigDecimal.ZERO, Counters.COUNTED, 0, 100);
  }

  /// Returns how long it should have counted, or [Cells#NULL].
  long enabledNs() {
    return value == null || percent == 0
        ? Cells.NULL
        : percent >= 100 ? runningNs : Math.round(runningNs * 100.0 / percent);
  }
}
