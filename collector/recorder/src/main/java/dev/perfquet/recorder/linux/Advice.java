package dev.perfquet.recorder.linux;

/// Each obstacle to recording, with its fix. `doctor` and `record` both use these words.
public final class Advice {
  /// Something that the kernel allows up to a value of `kernel.perf_event_paranoid`.
  public enum Right {
    OWN_PROCESSES(2, "recording"),
    KERNEL(1, "recording kernel mode"),
    WHOLE_CPUS(0, "recording with -a or --cgroup");

    final int highestLevel;
    final String activity;

    Right(int highestLevel, String activity) {
      this.highestLevel = highestLevel;
      this.activity = activity;
    }
  }

  private Advice() {}

  public static long paranoid() {
    return Proc.sysctl("perf_event_paranoid", 2);
  }

  /// Explains why the kernel refused a right.
  public static String denied(Right right) {
    return denied(
        right, paranoid(), Host.capable(Host.CAP_PERFMON), Host.capable(Host.CAP_SYS_ADMIN));
  }

  static String denied(Right right, long paranoid, boolean perfmon, boolean admin) {
    String fix =
        "Run `sudo sysctl kernel.perf_event_paranoid=" + right.highestLevel + "`, or run as root";
    if (paranoid > 2 && !admin) {
      return "kernel.perf_event_paranoid is "
          + paranoid
          + ", which forbids all recording without CAP_SYS_ADMIN (CAP_PERFMON is not enough). "
          + fix;
    }
    if (paranoid > right.highestLevel && !perfmon && !admin) {
      return "kernel.perf_event_paranoid is "
          + paranoid
          + ", which forbids "
          + right.activity
          + " without CAP_PERFMON. "
          + fix
          + " or with CAP_PERFMON";
    }
    return "a security module or kernel lockdown forbids "
        + right.activity
        + ". Allow perf_event for this process in the SELinux or AppArmor policy";
  }

  public static String seccomp() {
    return "a seccomp filter blocks perf_event_open. In a container, add --cap-add PERFMON or a seccomp profile that allows the call; under systemd, add it to SystemCallFilter";
  }

  public static String noPerfEvents() {
    return "this kernel has no perf_event_open (CONFIG_PERF_EVENTS is off, or it is a sandbox such as gVisor). Record on an ordinary Linux kernel";
  }

  public static String otherUsersProcess(int pid) {
    return "process "
        + pid
        + " belongs to another user or is not dumpable. Run as its owner, as root or with CAP_PERFMON";
  }

  public static String noPmu() {
    return "this host has no hardware PMU, so there are no cycles, instructions, cache or branch counts. Use bare metal, or a VM that passes the PMU through";
  }

  public static String descriptors() {
    return "the limit of "
        + Host.openFilesLimit()
        + " open files is too low. Raise the hard limit (`ulimit -Hn`, or LimitNOFILE under systemd)";
  }

  public static String lockedMemory() {
    return "the locked-memory limit is too low for the rings (kernel.perf_event_mlock_kb is "
        + Proc.sysctl("perf_event_mlock_kb", 0)
        + " per CPU, shared by this user's recorders, and `ulimit -l` adds "
        + Host.lockedBytesLimit() / 1024
        + " KiB). Raise either, or pass a smaller -m";
  }

  public static String kernelSymbols() {
    return "/proc/kallsyms hides its addresses, so kernel functions have no names. Run as root or with CAP_SYSLOG, or set kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1";
  }

  public static String tracefs() {
    return "tracefs cannot be read, so tracepoints cannot be named. Run as root, or mount it readable at /sys/kernel/tracing";
  }
}
