package dev.perfquet.recorder;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.recorder.events.Event;
import dev.perfquet.recorder.events.EventParser;
import dev.perfquet.recorder.linux.Advice;
import dev.perfquet.recorder.linux.Proc;
import dev.perfquet.recorder.perf.Access;
import dev.perfquet.recorder.perf.Attr;
import dev.perfquet.recorder.perf.Calibration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/// The events of a recording: those asked for by name, which must work, and the defaults that do.
final class EventPlan {
  /// Not a round number, so that sampling does not fall in step with a periodic task.
  private static final long DEFAULT_HZ = 999;

  private static final long SHORTEST_CLOCK_PERIOD_NS = 10_000;
  private static final List<String> DEFAULT_HARDWARE =
      List.of("cycles", "instructions", "cache-misses", "branch-misses");

  final List<List<Event>> samplers = new ArrayList<>();
  final List<List<Event>> counters = new ArrayList<>();
  final List<Event> unsupported = new ArrayList<>();

  /// How this run falls short of a full one. Each is shown before the command starts, and stored.
  final List<Row> notices = new ArrayList<>();

  final boolean hardwareTrusted;

  private final Access access;
  private final RecordOptions options;

  /// `calibration` is asked only if there is a PMU.
  EventPlan(
      RecordOptions options, EventParser parser, Access access, Supplier<Calibration> calibration) {
    this.options = options;
    this.access = access;
    List<List<Event>> sampled = parse(parser, options.sampled);
    List<List<Event>> counted = parse(parser, options.counted);
    String fault = access.pmu() ? calibration.get().fault() : null;
    hardwareTrusted = fault == null;

    String instead = "";
    if (options.samples && sampled.isEmpty()) {
      Event cycles = limited(parser.one("cycles"));
      boolean useCycles = access.pmu() && hardwareTrusted && works(cycles, true);
      sample(List.of(useCycles ? cycles : limited(parser.one("cpu-clock"))));
      instead = useCycles ? "" : "sampling cpu-clock: ";
      if (!useCycles && access.pmu() && hardwareTrusted) {
        notice(Incidents.NO_PMU, instead + "this host's PMU can count cycles but not sample them");
      }
    } else if (options.samples) {
      sampled.forEach(this::sample);
    }
    sampled.forEach(this::count);
    counted.forEach(this::count);
    String clock = options.target instanceof Target.WholeSystem ? "cpu-clock" : "task-clock";
    // Switch records say the same as these two, and each counter adds to the cost of every switch.
    String switching =
        access.kernel() && !options.switches ? ",context-switches,cpu-migrations" : "";
    parse(parser, List.of(clock + ",page-faults" + switching)).forEach(this::count);
    if (access.pmu() && sampled.isEmpty() && counted.isEmpty()) {
      for (String name : DEFAULT_HARDWARE) {
        Event event = limited(parser.one(name));
        if (works(event, false)) {
          count(List.of(event));
        } else {
          unsupported.add(event);
        }
      }
    }

    if (!access.pmu() && sampled.isEmpty()) {
      notice(Incidents.NO_PMU, instead + Advice.noPmu());
    }
    if (fault != null) {
      notice(
          Incidents.CALIBRATION_FAILED, instead + fault + ", so its counts are marked implausible");
    }
    if (!access.kernel()) {
      notice(
          Incidents.USER_ONLY,
          "recording user mode only (events marked :u): " + Advice.denied(Advice.Right.KERNEL));
    }
  }

  private void notice(String kind, String detail) {
    notices.add(Incidents.row(0, Incidents.RECORDER, kind, detail));
  }

  private List<List<Event>> parse(EventParser parser, List<String> lists) {
    return lists.stream()
        .flatMap(list -> parser.parse(list).stream())
        .map(group -> group.stream().map(this::limited).toList())
        .toList();
  }

  /// Limits an event to user mode where that is all that is allowed, unless it would then count
  /// nothing.
  private Event limited(Event event) {
    boolean needsKernel =
        event.has('k') || (event.kernelOnly() && !event.name().startsWith("syscalls:"));
    if (needsKernel && !access.kernel()) {
      throw new PerfquetException(
          "cannot use the event '" + event.name() + "': " + Advice.denied(Advice.Right.KERNEL));
    }
    if (needsKernel && event.modesGiven() && !event.has('k') && !event.tracepoint()) {
      throw new BadInputException(
          "cannot use the event '"
              + event.name()
              + "': it happens only in the kernel, so it would always count 0. Leave out the modifier");
    }
    return access.kernel() || event.modesGiven() ? event : event.userOnly();
  }

  private static boolean works(Event event, boolean sampling) {
    return event.encodings().stream()
        .allMatch(
            encoding -> {
              Attr attr = new Attr(event, encoding);
              return (sampling ? attr.sampling(new Event.Rate(1_000_000, false), 0) : attr)
                      .probe(0, -1)
                  == 0;
            });
  }

  private void sample(List<Event> group) {
    addNew(
        samplers,
        group.stream()
            .map(
                event ->
                    new Event(
                        event.name(),
                        event.encodings(),
                        event.modifiers(),
                        event.unit(),
                        event.scale(),
                        rate(event)))
            .toList());
  }

  private Event.Rate rate(Event event) {
    long highest = Proc.sysctl("perf_event_max_sample_rate", Long.MAX_VALUE);
    Event.Rate rate =
        event.rate() != null
            ? event.rate()
            : options.rate != null
                ? options.rate
                : event.tracepoint()
                    ? new Event.Rate(1, false)
                    : new Event.Rate(Math.min(DEFAULT_HZ, highest), true);
    if (rate.value() <= 0) {
      throw new BadInputException("the sampling rate of '" + event.name() + "' must be above 0");
    }
    if (rate.frequency() && rate.value() > highest) {
      throw new BadInputException(
          rate
              + " is above kernel.perf_event_max_sample_rate, which is "
              + highest
              + ". Lower -F, or raise that setting");
    }
    if (event.clock()
        && (rate.frequency() ? TimeUnit.SECONDS.toNanos(1) / rate.value() : rate.value())
            < SHORTEST_CLOCK_PERIOD_NS) {
      throw new BadInputException(
          "the kernel samples "
              + event.name()
              + " at most every "
              + SHORTEST_CLOCK_PERIOD_NS
              + " ns. Raise -c, or lower -F");
    }
    return rate;
  }

  private void count(List<Event> group) {
    // A clock counts all modes whatever it is told, so ":u" on its count would be false.
    addNew(
        counters,
        group.stream()
            .map(
                event ->
                    event.clock() ? event.named(event.name().replaceFirst(":[ukh]+$", "")) : event)
            .toList());
  }

  /// Two events of one name would be summed as if they were parts of one count.
  private static void addNew(List<List<Event>> groups, List<Event> group) {
    Map<String, Event> known = new HashMap<>();
    groups.stream().flatMap(List::stream).forEach(event -> known.put(event.name(), event));
    List<Event> added = new ArrayList<>();
    for (Event event : group) {
      Event earlier = known.putIfAbsent(event.name(), event);
      if (earlier == null) {
        added.add(event);
      } else if (!earlier.encodings().equals(event.encodings())) {
        throw new BadInputException(
            "two different events are named '" + event.name() + "'. Give each its own name= term");
      }
    }
    if (!added.isEmpty()) {
      groups.add(added);
    }
  }

  /// Returns the value of `runs.settings`.
  Map<String, String> settings() {
    Map<String, String> settings = new TreeMap<>();
    List<Event> sampled = samplers.stream().flatMap(List::stream).toList();
    if (!sampled.isEmpty()) {
      settings.put(
          Runs.HAS_SAMPLES, sampled.stream().map(Event::name).collect(Collectors.joining(",")));
      settings.put(
          "rate",
          sampled.stream()
              .map(event -> String.valueOf(event.rate()))
              .distinct()
              .collect(Collectors.joining(",")));
    }
    Map.of(
            Runs.HAS_STACKS,
            options.stacks && !sampled.isEmpty(),
            Runs.HAS_SWITCHES,
            options.switches,
            Runs.HAS_KERNEL,
            access.kernel())
        .forEach(
            (key, on) -> {
              if (on) {
                settings.put(key, "true");
              }
            });
    return settings;
  }
}
