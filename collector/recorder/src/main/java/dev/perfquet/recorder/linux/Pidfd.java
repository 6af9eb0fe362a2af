package dev.perfquet.recorder.linux;

import dev.perfquet.formats.BadInputException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// A handle on one process. Unlike a pid, it can never come to mean another.
public record Pidfd(int pid, int fd) implements AutoCloseable {
  public static Pidfd open(int pid) {
    long fd = Syscall.PIDFD_OPEN.call(pid, 0, 0);
    if (fd == -Errno.ESRCH || fd == -Errno.EINVAL || fd == -Errno.ENOENT) {
      String owner = Proc.field(Path.of("/proc/" + pid + "/status"), "Tgid");
      throw new BadInputException(
          owner == null
              ? "there is no process " + pid
              : pid + " is a thread: give its process, " + owner);
    }
    return new Pidfd(
        pid,
        (int)
            Syscall.require(
                fd, "cannot open process " + pid + " (perfquet needs Linux 5.3 or later)"));
  }

  public static @Nullable Pidfd openIfAlive(int pid) {
    long fd = Syscall.PIDFD_OPEN.call(pid, 0, 0);
    return fd < 0 ? null : new Pidfd(pid, (int) fd);
  }

  /// Returns whether the process has ended, waiting up to `patienceNs` for that.
  public boolean ended(long patienceNs) {
    try (Poller poller = new Poller(1)) {
      poller.watch(0, fd);
      poller.await(patienceNs);
      return poller.ready(0);
    }
  }

  /// Returns whether a signal or a debugger has stopped it.
  public boolean stopped() {
    return "T".equalsIgnoreCase(Proc.stat(Integer.toString(pid), 0));
  }

  /// Sends a signal, and returns whether the process was there to take it.
  public boolean signal(int number) {
    return Syscall.PIDFD_SEND_SIGNAL.call(fd, number, 0) == 0;
  }

  public boolean ignores(int number) {
    String mask = Proc.field(Path.of("/proc/" + pid + "/status"), "SigIgn");
    return mask != null && (Long.parseUnsignedLong(mask, 16) >>> (number - 1) & 1) != 0;
  }

  @Override
  public void close() {
    Syscall.close(fd);
  }
}
