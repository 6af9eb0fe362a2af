package dev.perfquet.recorder;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.LockWaits;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Switches;
import dev.perfquet.recorder.events.Event;
import dev.perfquet.recorder.events.EventParser;
import dev.perfquet.recorder.events.Pmus;
import dev.perfquet.recorder.linux.Advice;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Proc;
import dev.perfquet.recorder.perf.Access;
import dev.perfquet.recorder.perf.Attr;
import dev.perfquet.recorder.perf.Calibration;
import dev.perfquet.recorder.perf.OpenEvents;
import dev.perfquet.recorder.perf.Scope;
import dev.perfquet.recorder.perf.Trace;
import dev.perfquet.recorder.probe.ProbeEvents;
import dev.perfquet.recorder.probe.ProbePlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The events of a recording: those asked for by name, which must work, and the defaults that do.
final class EventPlan {
  /// Not a round number, so that sampling does not fall in step with a periodic task.
  private static final long DEFAULT_HZ = 999;

  private static final long SHORTEST_CLOCK_PERIOD_NS = 10_000;
  private static final List<String> DEFAULT_HARDWARE =
      List.of("cycles", "instructions", "cache-misses", "branch-misses");

  final List<List<Event>> samplers = new ArrayList<>();
  final List<List<Event>> counters = new ArrayList<>();
  final List<Trace> traces = new ArrayList<>();
  final List<Event> unsupported = new ArrayList<>();

  /// How this run falls short of a full one. Each is shown before the command starts, and stored.
  final List<Row> notices = new ArrayList<>();

  final boolean hardwareTrusted;
  final ProbePlan probe;

  private final Access access;
  private final RecordOptions options;

  /// `calibration` is asked only if there is a PMU.
  EventPlan(
      RecordOptions options,
      Pmus pmus,
      EventParser parser,
      Access access,
      Supplier<Calibration> calibration) {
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
    String clock =
        options.target instanceof Target.WholeSystem || options.target instanceof Target.Cgroup
            ? "cpu-clock"
            : "task-clock";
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

    probe = planProbe(pmus, parser);
    planTraces(parser);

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

  private void planTraces(EventParser parser) {
    String needs =
        " needs tracepoints with their data: run as root, or with CAP_PERFMON and a readable tracefs";
    if (options.switches && !Objects.equals(options.wakeups, false)) {
      Trace wakeups =
          access.kernel() && Host.inFirstPidNamespace()
              ? Trace.open(parser, "sched:sched_wakeup", Switches.TABLE, false)
              : null;
      if (wakeups != null) {
        traces.add(wakeups);
      } else if (options.wakeups != null) {
        throw new PerfquetException("--wakeups" + needs + ", outside any pid namespace");
      }
    }
    for (String point : options.locks ? List.of("enter", "exit") : List.<String>of()) {
      Trace futex =
          Trace.open(
              parser, "syscalls:sys_" + point + "_futex", LockWaits.TABLE, point.equals("enter"));
      if (futex == null) {
        throw new PerfquetException("--locks" + needs);
      }
      traces.add(futex);
    }
  }

  private ProbePlan planProbe(Pmus pmus, EventParser parser) {
    boolean kernelDeadlines = options.deadlines.stream().anyMatch(Deadline::kernels);
    if (!(options.target instanceof Target.Launched)) {
      if (options.deadlines.stream().anyMatch(deadline -> !deadline.wholeCommand())
          || options.onOverrun.signals()
          || options.selfSample != null
          || options.regionEvents != null) {
        throw new BadInputException(
            "kernels and regions can be traced and watched only in a launched command, not with -p, -a or --cgroup");
      }
      if (options.gpu) {
        notice(
            Incidents.NOT_LAUNCHED,
            "GPU kernels and regions are not recorded: only a launched command can be traced");
      }
      return new ProbePlan(ProbeEvents.NONE, ProbeEvents.NONE, false, false, false);
    }
    if (!options.gpu
        && options.deadlines.stream()
            .anyMatch(deadline -> deadline.kernels() && !deadline.regions())) {
      throw new BadInputException("a kernel deadline needs GPU tracing: leave out --gpu off");
    }
    if (options.onOverrun.signals() && options.durationNs != null) {
      throw new BadInputException(
          "the watchdog ends with the recording, so --on-overrun cannot go with --duration");
    }
    if (options.onOverrun.signals() && options.deadlines.isEmpty()) {
      throw new BadInputException("--on-overrun needs a --deadline");
    }
    ProbeEvents regions = inProcess(regionEvents(pmus, parser), pmus, parser);
    ProbeEvents samples =
        options.selfSample == null
            ? ProbeEvents.NONE
            : inProcess(List.of(selfSampled(parser, options.selfSample)), pmus, parser);
    return new ProbePlan(
        regions,
        samples,
        options.gpu,
        kernelDeadlines,
        kernelDeadlines && options.onOverrun.signals());
  }

  private List<Event> regionEvents(Pmus pmus, EventParser parser) {
    String list = options.regionEvents;
    if (list == null) {
      List<Event> usual =
          Stream.of("cycles", "instructions")
              .map(name -> limited(parser.one(name)))
              .filter(event -> access.pmu() && hardwareTrusted && works(event, false))
              .toList();
      return usual.isEmpty()
          ? List.of(parser.one("task-clock").userOnly().named("task-clock"))
          : usual;
    }
    List<List<Event>> groups = new ArrayList<>();
    if (!list.equals("none")) {
      String spelled =
          Pattern.compile("(?<=^|,)topdown(?=,|$)")
              .matcher(list)
              .replaceAll(_ -> pmus.topDownEvents());
      parse(parser, List.of(spelled))
          .forEach(group -> addNew(groups, group.stream().map(EventPlan::counting).toList()));
    }
    return groups.stream().flatMap(List::stream).toList();
  }

  /// Its signal comes only in user mode, so that is all that it counts, unless it is a clock.
  private Event selfSampled(EventParser parser, String name) {
    List<Event> events = parser.parse(name).stream().flatMap(List::stream).toList();
    if (events.size() != 1 || events.getFirst().kernelOnly() || events.getFirst().has('k')) {
      throw new BadInputException(
          "--self-sample takes one event that happens in user mode, such as cycles or cpu-clock");
    }
    Event event = events.getFirst().has('u') ? events.getFirst() : events.getFirst().userOnly();
    return counting(event).at(rate(event, options.rate));
  }

  /// Tries the events on this thread, so that a refusal comes before the command starts.
  private ProbeEvents inProcess(List<Event> events, Pmus pmus, EventParser parser) {
    if (!hardwareTrusted
        && events.stream().anyMatch(event -> event.encodings().getFirst().pmu().core())) {
      throw new PerfquetException(
          "hardware events cannot be read in the program: this PMU failed its calibration. Use software events");
    }
    ProbeEvents chosen = ProbeEvents.of(events, pmus, () -> limited(parser.one("slots")));
    try (OpenEvents trial = new OpenEvents(Scope.thisThread(), access, pmus.hybrid())) {
      chosen.groups().forEach(trial::tryGroup);
    }
    return chosen;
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
                    event.at(
                        rate(
                            event,
                            options.sampled.isEmpty() && options.selfSample != null
                                ? null
                                : options.rate)))
            .toList());
  }

  private Event.Rate rate(Event event, Event.@Nullable Rate given) {
    long highest = Proc.sysctl("perf_event_max_sample_rate", Long.MAX_VALUE);
    Event.Rate rate =
        event.rate() != null
            ? event.rate()
            : given != null
                ? given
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
    addNew(counters, group.stream().map(EventPlan::counting).toList());
  }

  /// A clock counts all modes whatever it is told, so ":u" on its count would be false.
  private static Event counting(Event event) {
    return (event.clock() ? event.named(event.name().replaceFirst(":[ukh]+$", "")) : event)
        .at(null);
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
    if (!probe.sampleEvents().names().isEmpty()) {
      settings.put(Runs.HAS_SELF_SAMPLES, probe.sampleEvents().names().getFirst());
    }
    if (options.job != null) {
      settings.put(Runs.HAS_JOB, options.job);
    }
    Map.of(
            Runs.HAS_THROTTLING,
            true,
            Runs.HAS_LOCKS,
            options.locks,
            Runs.HAS_WAKEUPS,
            traces.stream().anyMatch(trace -> trace.table().equals(Switches.TABLE)),
            Runs.HAS_GPU,
            probe.gpu(),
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
