package dev.perfquet.recorder.linux;

import dev.perfquet.formats.BadInputException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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

  /// Returns handles on its children, their children and so on.
  public List<Pidfd> descendants() {
    List<Pidfd> found = new ArrayList<>();
    for (ProcessHandle descendant :
        ProcessHandle.of(pid).stream().flatMap(ProcessHandle::descendants).toList()) {
      Pidfd handle = openIfAlive((int) descendant.pid());
      // Both are asked after the opening, so neither pid can have been given out again before it.
      if (handle != null && descendant.isAlive() && !ended(0)) {
        found.add(handle);
      } else if (handle != null) {
        handle.close();
      }
    }
    return found;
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
