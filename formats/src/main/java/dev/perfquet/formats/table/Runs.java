package dev.perfquet.formats.table;

/// The `runs` table.
public final class Runs {
  public static final Table TABLE = new Table("runs", "a run");
  public static final Column NAME =
      TABLE.add("name", Type.TEXT, "`--name`, or else the program or target");
  public static final Column HOST = TABLE.add("host", Type.TEXT, "the host's name");
  public static final Column BOOT_ID =
      TABLE.add("boot_id", Type.TEXT, "runs with the same boot id share a monotonic clock");
  public static final Column LABELS = TABLE.add("labels", Type.TEXT_MAP, "`--label` pairs");
  public static final Column STARTED_AT =
      TABLE.add("started_at", Type.TIMESTAMP, "the run's start");
  public static final Column START_UNIX_NS =
      TABLE.add("start_unix_ns", Type.LONG, "the run's start, since 1970");
  public static final Column START_MONOTONIC_NS =
      TABLE.add("start_monotonic_ns", Type.LONG, "the run's start on CLOCK_MONOTONIC");
  public static final Column DURATION_NS =
      TABLE.add("duration_ns", Type.LONG, "the time that the rows cover");
  public static final Column STATUS =
      TABLE.add("status", Type.TEXT, "`complete`, `interrupted` or `skipped`");
  public static final Column EXIT_CODE =
      TABLE.add(
          "exit_code",
          Type.INT,
          "the command's status, 128+N after signal N; null if its end was not recorded");
  public static final Column SOURCE =
      TABLE.add("source", Type.TEXT, "`record`, or the kind of file imported");
  public static final Column PROGRAM =
      TABLE.add("program", Type.TEXT, "the program's file name, without folder or arguments");
  public static final Column ARGS_DIGEST =
      TABLE.add("args_digest", Type.TEXT, "16 bits of a hash of the arguments, in hex");
  public static final Column TARGET =
      TABLE.add("target", Type.TEXT, "`command`, `process`, `system` or `cgroup`");
  public static final Column PID = TABLE.add("pid", Type.INT, "the launched or attached process");
  public static final Column CPU_MODEL =
      TABLE.add("cpu_model", Type.TEXT, "as the kernel names it");
  public static final Column CPUS = TABLE.add("cpus", Type.INT, "online CPUs");
  public static final Column ARCH = TABLE.add("arch", Type.TEXT, "`x86_64`, `aarch64` and so on");
  public static final Column KERNEL = TABLE.add("kernel", Type.TEXT, "the kernel's release");
  public static final Column WALL_NS =
      TABLE.add(
          "wall_ns",
          Type.LONG,
          "from the command's exec to its exit; null, as are the next seven, if its end was not recorded");
  public static final Column USER_NS =
      TABLE.add(
          "user_ns",
          Type.LONG,
          "CPU time in user mode of the command and the children it waited for, from getrusage");
  public static final Column SYSTEM_NS =
      TABLE.add("system_ns", Type.LONG, "the same in the kernel");
  public static final Column MAX_RSS_BYTES =
      TABLE.add(
          "max_rss_bytes", Type.LONG, "peak resident memory of the largest of those processes");
  public static final Column MINOR_FAULTS =
      TABLE.add("minor_faults", Type.LONG, "their page faults without I/O");
  public static final Column MAJOR_FAULTS =
      TABLE.add("major_faults", Type.LONG, "their page faults with I/O");
  public static final Column VOLUNTARY_SWITCHES =
      TABLE.add("voluntary_switches", Type.LONG, "times that they blocked");
  public static final Column INVOLUNTARY_SWITCHES =
      TABLE.add("involuntary_switches", Type.LONG, "times that they were preempted");
  public static final Column DEADLINES =
      TABLE.add("deadlines", Type.TEXT_LIST, "`--deadline` values given to `record`");
  public static final Column SETTINGS =
      TABLE.add(
          "settings",
          Type.TEXT_MAP,
          "what was recorded, such as `samples` (the events), `rate`, `stacks`, `switches`, `kernel`, `self_samples` and `gpu`");
  public static final Column VERSION =
      TABLE.add("version", Type.TEXT, "the perfquet that wrote the run");

  public static final String COMPLETE = "complete";
  public static final String INTERRUPTED = "interrupted";
  public static final String SKIPPED = "skipped";

  /// The status of a run whose recorder is still at work. It is shown, and never stored.
  public static final String RUNNING = "running";

  /// The keys of [#SETTINGS] are present when the run holds that kind of data.
  public static final String HAS_SAMPLES = "samples";

  public static final String HAS_STACKS = "stacks";
  public static final String HAS_SWITCHES = "switches";
  public static final String HAS_KERNEL = "kernel";
  public static final String HAS_SELF_SAMPLES = "self_samples";
  public static final String HAS_GPU = "gpu";
  public static final String HAS_WAKEUPS = "wakeups";
  public static final String HAS_LOCKS = "locks";
  public static final String HAS_THROTTLING = "throttling";
  public static final String HAS_JOB = "job";
  public static final String HAS_GPU_COUNTERS = "gpu_counters";

  /// A key of [#SETTINGS]: kernels ran one at a time for the sake of counters, so they show no
  /// contention.
  public static final String GPU_SERIALIZED = "gpu_serialized";

  private Runs() {}
}
