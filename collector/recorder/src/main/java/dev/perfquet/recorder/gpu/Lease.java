package dev.perfquet.recorder.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.recorder.linux.Errno;
import dev.perfquet.recorder.linux.Struct;
import dev.perfquet.recorder.linux.Syscall;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// The host-wide right to count on one physical device. The kernel frees it when its holder dies.
///
/// Its file lies where any user can write. So a link there is never followed, and nothing is
/// written unless the open file is a plain one with no other name.
final class Lease implements AutoCloseable {
  private static final int O_RDWR = 2;
  private static final int O_NONBLOCK = 0x800;
  private static final int O_NOFOLLOW =
      System.getProperty("os.arch").equals("aarch64") ? 0x8000 : 0x20000;
  private static final int LOCK_SH_NB = 1 | 4;
  private static final int LOCK_EX_NB = 2 | 4;
  private static final int LONGEST_RECORD = 200;

  private final int fd;

  private Lease(int fd) {
    this.fd = fd;
  }

  static Path file(String deviceId) {
    Path usual = Path.of("/run/lock");
    // Every user must choose the same folder, so this asks what anyone may do there, not what we
    // may.
    return Path.of(
        System.getProperty("perfquet.locks", anyoneMayWrite(usual) ? usual.toString() : "/tmp"),
        "perfquet-gpu-" + deviceId + ".lock");
  }

  private static boolean anyoneMayWrite(Path folder) {
    try {
      return Files.getPosixFilePermissions(folder)
          .contains(java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE);
    } catch (IOException e) {
      return false;
    }
  }

  /// Takes the lease and records its holder.
  ///
  /// @throws DeviceBusyException if another process has it
  static Lease take(String deviceId, String device, String runId) {
    Path file = file(deviceId);
    Lease lease = new Lease(open(file));
    try {
      if (Syscall.FLOCK.call(lease.fd, LOCK_EX_NB, 0) != 0) {
        throw new DeviceBusyException(device, lease.holder());
      }
      Map<String, Object> opened =
          Files.readAttributes(lease.path(), "unix:isRegularFile,nlink,fileKey");
      if (!Objects.equals(opened.get("isRegularFile"), true)
          || !Objects.equals(opened.get("nlink"), 1)) {
        throw notOurs(file);
      }
      if (!Objects.equals(
          opened.get("fileKey"), Files.getAttribute(file, "fileKey", LinkOption.NOFOLLOW_LINKS))) {
        throw new DeviceBusyException(device, "a process that is replacing its lock file");
      }
      if (Objects.equals(
          Files.getAttribute(lease.path(), "unix:uid"),
          Files.getAttribute(Path.of("/proc/self"), "unix:uid"))) {
        Files.setPosixFilePermissions(lease.path(), PosixFilePermissions.fromString("rw-rw-rw-"));
      }
      if (Files.isWritable(lease.path())) {
        Files.writeString(
            lease.path(),
            "pid "
                + ProcessHandle.current().pid()
                + " of user "
                + System.getProperty("user.name")
                + " (run "
                + runId
                + ", since "
                + Instant.now().truncatedTo(ChronoUnit.SECONDS)
                + ")",
            StandardOpenOption.TRUNCATE_EXISTING);
      }
      return lease;
    } catch (IOException e) {
      lease.close();
      throw new PerfquetException("cannot take the lease " + file, e);
    } catch (RuntimeException e) {
      lease.close();
      throw e;
    }
  }

  private static int open(Path file) {
    try {
      Files.createFile(file);
    } catch (FileAlreadyExistsException e) {
      // The usual case: the file stays, as deleting it would let two processes lock different ones.
    } catch (IOException e) {
      throw new PerfquetException("cannot make the lease " + file, e);
    }
    long fd = openExisting(file);
    if (fd < 0 && Files.isSymbolicLink(file)) {
      throw notOurs(file);
    }
    return (int) Syscall.require(fd, "cannot open the lease " + file);
  }

  /// Locking needs no right to write, so a file that another user keeps to themselves still works.
  private static long openExisting(Path file) {
    long fd = Syscall.open(file, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    return fd == -Errno.EACCES ? Syscall.open(file, O_NOFOLLOW | O_NONBLOCK) : fd;
  }

  private static PerfquetException notOurs(Path file) {
    return new PerfquetException(
        file + " is a link or a special file, so it will not be used as a lease. Remove it");
  }

  /// Returns who holds a device's lease, or null if nobody does.
  static @Nullable String holder(String deviceId) {
    long fd = openExisting(file(deviceId));
    if (fd < 0) {
      return null;
    }
    try (Lease look = new Lease((int) fd)) {
      return Syscall.FLOCK.call(fd, LOCK_SH_NB, 0) == 0 ? null : look.holder();
    }
  }

  private String holder() {
    try (Struct text = new Struct(LONGEST_RECORD)) {
      int length = (int) Math.max(0, Syscall.READ.call(fd, text.address, LONGEST_RECORD));
      String record = UTF_8.decode(text.bytes.slice(0, length)).toString();
      return record.startsWith("pid ") ? record : "a process that left no record";
    }
  }

  /// Names the open file itself, whatever has become of its path.
  private Path path() {
    return Path.of("/proc/self/fd/" + fd);
  }

  @Override
  public void close() {
    Syscall.close(fd);
  }
}
