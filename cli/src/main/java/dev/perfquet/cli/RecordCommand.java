package dev.perfquet.cli;

import dev.perfquet.analyzer.retention.Retention;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.Store;
import dev.perfquet.recorder.RecordOptions;
import dev.perfquet.recorder.Recorder;
import dev.perfquet.recorder.Target;
import dev.perfquet.recorder.events.Event;
import dev.perfquet.recorder.launch.Starter;
import dev.perfquet.recorder.launch.StatusException;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Proc;
import dev.perfquet.recorder.linux.Signals;
import dev.perfquet.recorder.perf.Ring;
import dev.perfquet.recorder.watch.Policy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    description = "Record a command, running processes, a cgroup or the whole host.",
    customSynopsis = {
      "perfquet record [OPTIONS] -- COMMAND...",
      "       perfquet record [OPTIONS] (-p PID | -a | --cgroup PATH) [--duration TIME]"
    },
    footer =
        "%nExits with the command's status, or 124 if the watchdog stopped it, 125 if perfquet failed,%nand 126 or 127 if the command cannot run.")
final class RecordCommand extends Action {
  private static final long SHORTEST_INTERVAL_NS = 1_000_000;
  private static final long LARGEST_RING = 1 << 30;
  private static final Pattern SIZE = Pattern.compile("(\\d{1,10})([bkmg]?)");

  @Parameters(
      paramLabel = "COMMAND",
      description =
          "The command and its arguments. With -p, -a or --cgroup, it only sets how long to record.")
  List<String> command = new ArrayList<>();

  @Option(
      names = {"-p", "--pid"},
      paramLabel = "PID",
      split = ",",
      description = "Record running processes.")
  List<Integer> pids = new ArrayList<>();

  @Option(
      names = {"-a", "--all-cpus"},
      description = "Record the whole host.")
  boolean all;

  @Option(names = "--cgroup", paramLabel = "PATH", description = "Record a cgroup.")
  @Nullable String cgroup;

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "Stop recording after TIME, such as 60s. A command runs on.")
  @Nullable String duration;

  @Option(
      names = {"-e", "--event"},
      paramLabel = "EVENTS",
      description =
          "Events to sample and count, in perf's syntax. Default: cycles, or cpu-clock without a PMU.")
  List<String> sampled = new ArrayList<>();

  @Option(
      names = "--counters",
      paramLabel = "EVENTS",
      description = "Events to count without sampling them.")
  List<String> counted = new ArrayList<>();

  @Option(
      names = {"-F", "--freq"},
      paramLabel = "HZ",
      description = "Samples a second, or max. Default: 999.")
  @Nullable String frequency;

  @Option(
      names = {"-c", "--count"},
      paramLabel = "N",
      description = "Take a sample every N occurrences.")
  @Nullable Long period;

  @Option(names = "-g", description = "Record call stacks, by frame pointer.")
  boolean stacks;

  @Option(
      names = {"-I", "--interval"},
      paramLabel = "MS",
      description = "Read the counters every MS milliseconds. Default: 1000.")
  @Nullable String interval;

  @Option(
      names = {"-m", "--mmap-pages"},
      paramLabel = "PAGES",
      description = "Each CPU's ring, in pages or as a size such as 4M.")
  @Nullable String ring;

  @Option(names = "--no-samples", description = "Take no samples; -e then only counts.")
  boolean noSamples;

  @Option(names = "--no-switches", description = "Leave out context switches.")
  boolean noSwitches;

  @Option(
      names = "--locks",
      description = "Record futex waits, to find contended locks. It needs root or CAP_PERFMON.")
  boolean locks;

  @Option(
      names = "--wakeups",
      negatable = true,
      description =
          "Record wake-ups, so that the wait for a CPU after one is known. Default: where allowed.")
  @Nullable Boolean wakeups;

  @Option(
      names = "--job",
      paramLabel = "NAME",
      description =
          "Skip this turn, with status 75, if the job's last one is still running. Default for -a with --duration and no terminal: system.")
  @Nullable String job;

  @Option(names = "--debug-dir", paramLabel = "DIR", description = "Look for debug files here too.")
  List<Path> debugFolders = new ArrayList<>();

  @Option(
      names = "--region-events",
      paramLabel = "EVENTS",
      description =
          "Events to read over each region, or topdown, or none. Default: cycles and instructions, or task-clock without a PMU.")
  @Nullable String regionEvents;

  @Option(
      names = "--self-sample",
      paramLabel = "EVENT",
      description =
          "Have each thread read its own EVENT whenever it overflows, at the rate of -F or -c.")
  @Nullable String selfSample;

  enum Switch {
    ON,
    OFF
  }

  @Option(
      names = "--gpu",
      paramLabel = "on|off",
      description = "Trace CUDA, NVTX and OpenCL. Default: on.")
  Switch gpu = Switch.ON;

  @Option(
      names = "--gpu-counters",
      paramLabel = "LIST",
      description = "Lease the GPUs and read these hardware counters, or default.")
  @Nullable String gpuCounters;

  @Option(
      names = "--gpu-devices",
      paramLabel = "N",
      split = ",",
      description = "Lease only these GPUs, as `doctor` numbers them.")
  List<Integer> gpuDevices = new ArrayList<>();

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      description = "Queue for up to TIME if a GPU is leased to another.")
  @Nullable String patience;

  @Option(
      names = "--deadline",
      paramLabel = "BUDGET",
      description =
          "90s for the whole command; kernel:GLOB=50ms; region:GLOB=5ms; or GLOB=5ms for both. Repeatable.")
  List<String> deadlines = new ArrayList<>();

  @Option(
      names = "--on-overrun",
      paramLabel = "ACTION",
      description = "report (the default), signal, or kill, which signals first.")
  Policy.Action onOverrun = Policy.REPORT_ONLY.action();

  @Option(
      names = "--signal",
      paramLabel = "SIGNAL",
      description = "The signal that asks a process to stop. Default: TERM.")
  @Nullable String signal;

  @Option(
      names = "--grace",
      paramLabel = "TIME",
      description = "How long kill waits after that signal. Default: 2s.")
  @Nullable String grace;

  @Option(
      names = "--repeat",
      paramLabel = "N",
      description = "Record the command N times, as N runs. It stops at the first that fails.")
  int repeat = 1;

  @Mixin Naming naming = new Naming();
  @Mixin Limits limits = new Limits();

  @Override
  ExitStatus.Failures failures() {
    return ExitStatus.RECORDING;
  }

  @Override
  public Integer call() {
    RecordOptions options = options();
    if (repeat < 1 || (repeat > 1 && command.isEmpty())) {
      throw new BadInputException("--repeat takes a number of 1 or more, and needs a command");
    }
    Retention retention = limits.retention();
    Recorder.Outcome outcome;
    try {
      outcome = record(options);
    } catch (BadInputException | StatusException e) {
      throw e;
    } catch (PerfquetException e) {
      // If the disk is too full to record, only pruning lets the next turn do better.
      if (retention != null && Store.exists(store())) {
        retain(retention);
      }
      throw e;
    }
    if (retention != null && !outcome.signalled()) {
      retain(retention);
    }
    return outcome.exitStatus();
  }

  /// Returns the outcome of the last repetition.
  private Recorder.Outcome record(RecordOptions options) {
    Recorder recorder = new Recorder();
    Set<String> said = new HashSet<>();
    for (int done = 1; ; done++) {
      Recorder.Outcome outcome =
          recorder.record(
              store(),
              options,
              notice -> {
                if (said.add(notice)) {
                  say(notice);
                }
              });
      if (outcome.runId() != null) {
        say("recorded run " + outcome.runId() + " in " + store());
      }
      if (done == repeat || outcome.exitStatus() != 0 || outcome.signalled()) {
        return outcome;
      }
    }
  }

  /// A failure here is told, and does not replace the recording's own status.
  private void retain(Retention retention) {
    try {
      Retention.Outcome outcome = retention.applyUnlessBusy(Store.open(store()));
      if (!outcome.pruned().isEmpty()) {
        say(Limits.summary(outcome, "pruned"));
      }
      outcome.problems().forEach(Console::say);
    } catch (PerfquetException e) {
      Console.say("cannot prune: " + e.getMessage());
    }
  }

  private RecordOptions options() {
    RecordOptions options = new RecordOptions();
    options.target = target();
    // The JVM has decoded the arguments, which spoils any that are not UTF-8.
    options.command = Starter.lastArguments(command.size());
    options.name = naming.name;
    options.labels = naming.labels();
    options.deadlines = deadlines.stream().map(Deadline::parse).toList();
    options.sampled = sampled;
    options.counted = counted;
    options.rate = rate();
    options.samples = !noSamples;
    options.stacks = stacks;
    options.switches = !noSwitches;
    options.debugFolders = debugFolders;
    options.regionEvents = regionEvents;
    options.selfSample = selfSample;
    options.locks = locks;
    options.wakeups = wakeups;
    options.job =
        job == null && all && duration != null && !Host.hasTerminal()
            ? Objects.requireNonNullElse(naming.name, "system")
            : job;
    options.gpuCounters = gpuCounters;
    options.gpuDevices = gpuDevices;
    options.waitNs = patience == null ? 0 : Durations.parse(patience);
    options.gpu = gpu == Switch.ON;
    options.onOverrun =
        new Policy(
            onOverrun,
            signal == null ? Policy.REPORT_ONLY.signal() : Signals.parse(signal),
            grace == null ? Policy.REPORT_ONLY.graceNs() : Durations.parse(grace));
    options.durationNs = duration == null ? null : Durations.parse(duration);
    options.ringBytes = ring == null ? 0 : ringBytes(ring);
    if (interval != null) {
      options.intervalNs =
          Durations.parse(interval.matches("[\\d.]+") ? interval + "ms" : interval);
    }
    if (options.intervalNs < SHORTEST_INTERVAL_NS) {
      throw new BadInputException("-I must be 1 ms or more");
    }
    return options;
  }

  private Target target() {
    List<Target> targets = new ArrayList<>();
    if (!pids.isEmpty()) {
      targets.add(new Target.Processes(pids.stream().distinct().toList()));
    }
    if (cgroup != null) {
      targets.add(new Target.Cgroup(cgroup));
    }
    if (all) {
      targets.add(new Target.WholeSystem());
    }
    if (targets.size() > 1) {
      throw new BadInputException("give only one of -p, -a and --cgroup");
    }
    if (targets.isEmpty() && command.isEmpty()) {
      throw new BadInputException(
          "there is nothing to record: give a command after --, or -p, -a or --cgroup");
    }
    return targets.isEmpty() ? new Target.Launched() : targets.getFirst();
  }

  private Event.@Nullable Rate rate() {
    if (frequency == null) {
      return period == null ? null : new Event.Rate(period, false);
    }
    if (period != null) {
      throw new BadInputException("give either -F or -c, not both");
    }
    if (frequency.equals("max")) {
      return new Event.Rate(Proc.sysctl("perf_event_max_sample_rate", 1000), true);
    }
    if (!frequency.matches("\\d{1,18}")) {
      throw new BadInputException(
          "-F takes a whole number of samples a second, or max, not '" + frequency + "'");
    }
    return new Event.Rate(Long.parseLong(frequency), true);
  }

  /// Rounds up to a power of two, as perf does.
  private static int ringBytes(String text) {
    Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    double bytes =
        !size.matches()
            ? 0
            : Long.parseLong(size.group(1))
                * (size.group(2).isEmpty()
                    ? Ring.PAGE_BYTES
                    : Math.pow(1024, "bkmg".indexOf(size.group(2))));
    if (bytes < 1 || bytes > LARGEST_RING) {
      throw new BadInputException(
          "-m takes a number of pages or a size such as 4M, up to 1G, not '" + text + "'");
    }
    return Integer.highestOneBit(Math.max(Ring.PAGE_BYTES, (int) bytes) - 1) << 1;
  }
}
